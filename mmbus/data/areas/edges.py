"""From the middle of a scan outwards to its four edges, a line of pixels at a time.

``lines`` is always an (N, samples) array of rows or of columns, ordered from the inside outwards.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmbus.data.areas.area import Area

BUSY_SHARE = 0.04  # a line is blank if it rises, or falls, at no more of its samples
SHARP = 8  # grey levels by which a scan differs from the margin, right at its edge
BLUR = 16  # pixels over which compression smears an edge into the margin
MAX_NOISE = 10  # what varies more is tissue or text
SAMPLES = 128  # of a line
STRIDE = 4  # samples between two that are compared, since deep tissue is smooth


class Edge(NamedTuple):
    """The scan takes the first ``length`` lines. Beyond them lies a margin of grey ``level``.

    An edge that is not sharp fades into black, so the scan may go on unseen.
    """

    length: int
    is_sharp: bool = False
    level: float = 0.0


@dataclass(frozen=True)
class Outline:
    """A scan's area, the ``core`` that it grew from, and its left, top, right and bottom edge."""

    core: Area
    area: Area
    edges: tuple[Edge, Edge, Edge, Edge]


@dataclass(frozen=True)
class Margin:
    """What lies above a scan: the grey levels of ``noise`` in it, and its ``level`` if known.

    It ``is_next`` where any blank line is margin. That holds above a scan, as shadows fall down.
    """

    noise: float = 0.0
    level: float | None = None
    is_next: bool = False


def outline(grey: np.ndarray, core: Area) -> Outline:
    """Widen a patch of tissue until a margin begins on each side.

    The top comes first, since a scan is bright there and so shows what the margin looks like.
    """
    rows = sampled(grey[:, core.x1 : core.x2])
    top = _edge(rows[: core.y2][::-1], core.height, Margin(_noise(rows[: core.y1]), is_next=True))
    y1 = core.y2 - top.length
    margin = Margin(_noise(rows[:y1]), top.level) if y1 > 0 else Margin()

    columns = sampled(grey[y1 : core.y2].T)
    left = _edge(columns[: core.x2][::-1], core.width, margin)
    right = _edge(columns[core.x1 :], core.width, margin)
    x1, x2 = core.x2 - left.length, core.x1 + right.length

    bottom = _edge(sampled(grey[y1:, x1:x2]), core.y2 - y1, margin)
    return Outline(core, Area(x1, y1, x2, y1 + bottom.length), (left, top, right, bottom))


def sampled(lines: np.ndarray) -> np.ndarray:
    return lines[:, :: max(1, lines.shape[1] // SAMPLES)].astype(np.int16)


def _are_blank(lines: np.ndarray, noise: float) -> np.ndarray:
    """Tissue both rises and falls along a line, which a shaded margin does not."""
    changes = lines[:, STRIDE:] - lines[:, :-STRIDE]
    rises, falls = (np.count_nonzero(each > noise, axis=1) for each in (changes, -changes))
    return np.minimum(rises, falls) <= BUSY_SHARE * lines.shape[1]


def _are_drawn(levels: np.ndarray) -> np.ndarray:
    """A thin bright line, such as the side of a Doppler box, is blank too. But it is no margin."""
    padded = np.pad(levels, 3, mode="edge")
    return levels > np.maximum(padded[:-6], padded[6:]) + SHARP


def _noise(above: np.ndarray) -> float:
    """A screen that was saved by a frame grabber is nowhere quite even."""
    changes = np.abs(np.diff(above, axis=1))
    if len(above) < 2 * BLUR or not changes.size:
        return 0.0
    noise = float(np.percentile(changes.max(axis=1), 25))
    return noise if noise <= MAX_NOISE else 0.0


def _edge(lines: np.ndarray, known: int, margin: Margin) -> Edge:
    """Find the edge beyond the ``known`` first lines, which are tissue."""
    levels = lines.mean(axis=1)
    blank = _are_blank(lines, margin.noise) & ~_are_drawn(levels)
    while (start := _first(blank, known)) < len(lines):
        level = float(np.median(lines[start]))
        if (inset := sharp_step(lines[start::-1], margin.noise)) is not None:
            return Edge(max(start - inset + 1, 1), True, level)

        # The tissue fades into a shadow, which may look just like the margin.
        end = _first(~blank | (np.abs(levels - levels[start]) > SHARP / 2), start)
        is_like_margin = margin.level is not None and abs(level - margin.level) < 2
        if end < len(lines) and sharp_step(lines[end - 1 :], margin.noise) is None:
            known = end  # the shade changes, or more tissue fades in beyond the shadow
        elif is_like_margin or margin.is_next:
            return Edge(min(start + BLUR, end), False, level)
        elif end < len(lines) and blank[end]:
            return Edge(end, True, float(levels[end]))
        else:
            return Edge(end, False, level)
    return Edge(len(lines))


def sharp_step(lines: np.ndarray, noise: float = 0.0) -> int | None:
    """Return the place of the first line of something that begins abruptly after a blank one."""
    differences = np.abs(lines[: BLUR + 3] - lines[0]).mean(axis=1)
    first = _first(differences > SHARP * 0.75 + noise / 2, 1)
    if first >= min(len(differences), BLUR + 1):
        return None
    rise = differences[first : first + 2].max() - differences[first - 1]
    return first if rise >= SHARP else None


def _first(flags: np.ndarray, start: int) -> int:
    """Return the place of the first true flag from ``start`` on, or else their number."""
    found = np.flatnonzero(flags[start:])
    return start + int(found[0]) if len(found) else len(flags)
