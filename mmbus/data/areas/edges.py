"""From the middle of a scan outwards to its four edges, a line of pixels at a time.

``lines`` is always an (N, samples) array of rows or of columns, ordered from the inside outwards.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mmbus.data.areas.area import Area

DARK = 24  # a blank line that is brighter than this is no shadow
BUSY_SHARE = 0.08  # a line is blank if fewer of its samples differ from their neighbour
SHARP = 8  # grey levels by which a scan differs from the margin, right at its edge
BLUR = 16  # pixels over which compression smears an edge into the margin
MAX_NOISE = 10
SAMPLES = 128  # of a line


class Edge(NamedTuple):
    """The scan takes the first ``count`` lines. Beyond them lies a margin of grey ``level``.

    An edge that is not sharp fades into black, so the scan may go on unseen.
    """

    count: int
    is_sharp: bool = False
    level: float = 0.0


@dataclass(frozen=True)
class Outline:
    """A scan's area, with its left, top, right and bottom edge."""

    area: Area
    edges: tuple[Edge, Edge, Edge, Edge]


@dataclass(frozen=True)
class Margin:
    """What lies above a scan: the grey levels of ``noise`` in it, and its ``level`` if known."""

    noise: float = 0.0
    level: float | None = None


def outline(grey: np.ndarray, core: Area) -> Outline:
    """Widen a patch of tissue until a margin begins on each side.

    The top comes first, since a scan is bright there and so shows what the margin looks like.
    """
    rows = sampled(grey[:, core.x1 : core.x2])
    margin = Margin(noise=_noise(rows[: core.y1]))
    top = _edge(rows[: core.y2][::-1], core.height, margin)
    y1 = core.y2 - top.count
    if y1 > 0:
        margin = replace(margin, level=top.level)

    columns = sampled(grey[y1 : core.y2].T)
    left = _edge(columns[: core.x2][::-1], core.width, margin)
    right = _edge(columns[core.x1 :], core.width, margin)
    x1, x2 = core.x2 - left.count, core.x1 + right.count

    bottom = _edge(sampled(grey[y1:, x1:x2]), core.y2 - y1, margin)
    return Outline(Area(x1, y1, x2, y1 + bottom.count), (left, top, right, bottom))


def sampled(lines: np.ndarray) -> np.ndarray:
    return lines[:, :: max(1, lines.shape[1] // SAMPLES)].astype(np.int16)


def _are_blank(lines: np.ndarray, noise: float) -> np.ndarray:
    changes = np.abs(np.diff(lines, axis=1)) > noise
    return np.count_nonzero(changes, axis=1) <= BUSY_SHARE * lines.shape[1]


def _noise(above: np.ndarray) -> float:
    """A screen that was saved by a frame grabber is nowhere quite even."""
    changes = np.abs(np.diff(above, axis=1))
    if len(above) < 2 * BLUR or not changes.size:
        return 0.0
    return min(2.5 * float(np.percentile(changes.mean(axis=1), 25)), MAX_NOISE)


def _edge(lines: np.ndarray, known: int, margin: Margin) -> Edge:
    """Find the edge beyond the ``known`` first lines, which are tissue."""
    blank = _are_blank(lines, margin.noise)
    levels = lines.mean(axis=1)
    while (start := _first(blank, known)) < len(lines):
        level = float(levels[start])
        if (inset := _sharp_step(lines[start::-1], margin.noise)) is not None:
            return Edge(max(start - inset + 1, 1), True, level)
        if level > DARK:
            return Edge(start, True, level)

        # The tissue fades into a shadow, which may look just like the margin.
        end = _first(~blank | (np.abs(levels - level) > SHARP / 2), start)
        is_like_margin = margin.level is not None and abs(level - margin.level) < 2
        if end == len(lines):
            return Edge(start if is_like_margin else end, False, level)
        if _sharp_step(lines[end - 1 :], margin.noise) is not None or blank[end]:
            if is_like_margin:
                return Edge(start, False, level)
            return Edge(end, bool(blank[end]), float(levels[end]) if blank[end] else level)
        known = end  # more tissue fades in beyond the shadow
    return Edge(len(lines))


def _sharp_step(lines: np.ndarray, noise: float) -> int | None:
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
