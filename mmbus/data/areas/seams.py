"""Find where two views meet, with or without a gap or a line between them."""

import cv2
import numpy as np

from mmbus.data.areas.edges import sampled, sharp_step

Span = tuple[int, int]
NARROWEST_VIEW = 0.45  # its width over its height
SHALLOWEST_VIEW = 0.35  # its height over its width
BANDS = 4
SEAM = 2.2  # how many times more the picture changes at a seam than near it
EVEN = 2.5  # grey levels by which a gap may vary on average
LEAST_SIDE, MIN_GAP, MAX_LINE = 48, 3, 8  # pixels
CHANCE = 0.15  # the likeness that unrelated columns may have


def between_columns(grey: np.ndarray) -> Span | None:
    """Return the column at which a left view ends, and that at which the right one begins."""
    columns, least_side = sampled(grey.T), max(NARROWEST_VIEW * grey.shape[0], LEAST_SIDE)
    if len(columns) < 2 * least_side or columns.shape[1] < LEAST_SIDE:
        return None
    seams = (seam for seam in _seams(columns, least_side) if _breaks_tissue(grey, *seam))
    return _gap(columns, least_side) or next(seams, None)


def between_rows(grey: np.ndarray) -> Span | None:
    """Tissue lies in layers, so only a gap tells that one view lies above another."""
    return _gap(sampled(grey), max(SHALLOWEST_VIEW * grey.shape[1], LEAST_SIDE))


def _gap(lines: np.ndarray, least_side: float) -> Span | None:
    """Find even lines with a view's sharp edge beside them. A shadow has no such edge."""
    unevenness = np.abs(lines - lines.mean(axis=1, keepdims=True, dtype=np.float32)).mean(axis=1)
    for first, last in _runs(np.flatnonzero(unevenness < EVEN), 1):
        if min(first, len(lines) - last) < least_side or last + 1 - first < MIN_GAP:
            continue
        if sharp_step(lines[first::-1]) or sharp_step(lines[last:]):
            return first, last + 1
    return None


def _seams(columns: np.ndarray, least_side: float) -> list[Span]:
    """Find abrupt changes from one column to the next. A line between views gives two.

    A seam begins at the skin, and shows in all but one of the ``BANDS`` that are not in shadow.
    """
    changes = np.abs(np.diff(columns, axis=0)).astype(np.float32)
    per_band = cv2.resize(changes, (BANDS, len(changes)), interpolation=cv2.INTER_AREA)
    usual = cv2.blur(per_band, (1, 41))
    is_abrupt = per_band > SEAM * usual + 0.5
    misses = np.count_nonzero(~is_abrupt & (usual >= 0.5), axis=1)
    seams = np.flatnonzero(is_abrupt[:, 0] & is_abrupt[:, 1:].any(axis=1) & (misses <= 1)) + 1
    return _runs(seams[(seams >= least_side) & (seams <= len(columns) - least_side)], MAX_LINE)


def _runs(places: np.ndarray, step: int) -> list[Span]:
    """Return the first and last of each run of places that lie at most ``step`` apart."""
    runs = np.split(places, np.flatnonzero(np.diff(places) > step) + 1)
    return [(int(run[0]), int(run[-1])) for run in runs if len(run)]


def _breaks_tissue(grey: np.ndarray, end: int, start: int) -> bool:
    """Whether the texture stops at a seam. It goes on past a shadow's edge or a calliper's line.

    Columns are compared right at the seam, and one further out, in case a line is two wide.
    """
    if start - end > MAX_LINE:
        return False
    return _are_unrelated(grey, end - 1, start) and _are_unrelated(grey, end - 2, start + 1)


def _are_unrelated(grey: np.ndarray, before: int, after: int) -> bool:
    shifts = (-30, -24, -18, 18, 24, 30)
    usual = np.median([_likeness(grey, before + shift, after + shift) for shift in shifts])
    return bool(_likeness(grey, before, after) < max(usual / 2, CHANCE))


def _likeness(grey: np.ndarray, first: int, second: int) -> float:
    """How alike two columns rise and fall, whatever their brightness: 1 is fully, 0 is chance."""
    columns = grey[:, [first, second]].astype(np.int16)
    agreements = np.sign(columns[2:] - columns[:-2]).prod(axis=1)
    return agreements.sum() / max(np.count_nonzero(agreements), 1)
