"""Find where two views meet, with or without a gap or a line between them."""

import cv2
import numpy as np

from mmbus.data.areas.edges import SHARP, sampled

NARROWEST_VIEW = 0.45  # its width over its height
SHALLOWEST_VIEW = 0.35  # its height over its width
BANDS = 4
SEAM = 2.2  # how many times more the picture changes at a seam than near it
MIN_GAP, MAX_GAP = 3, 48  # pixels; views that lie farther apart are found apart
MAX_LINE = 8
CHANCE = 0.15  # the likeness that unrelated columns may have


def between_columns(grey: np.ndarray) -> tuple[int, int] | None:
    """Return the column at which a left view ends, and that at which the right one begins."""
    columns = sampled(grey.T)
    for end, start in _dividers(columns, NARROWEST_VIEW * grey.shape[0]):
        if _is_gap(columns[end:start]) or _breaks_tissue(grey, end, start):
            return end, start
    return None


def between_rows(grey: np.ndarray) -> tuple[int, int] | None:
    """Tissue lies in layers, so only a gap tells that one view lies above another."""
    rows = sampled(grey)
    dividers = _dividers(rows, SHALLOWEST_VIEW * grey.shape[1])
    return next(((end, start) for end, start in dividers if _is_gap(rows[end:start])), None)


def _dividers(lines: np.ndarray, least_side: float) -> list[tuple[int, int]]:
    """Return the first and last of each group of seams that leaves room for a view on each side.

    A seam is an abrupt change from one line to the next. It begins at the skin, and shows in all
    but one of the ``BANDS`` along it that are not in shadow.
    """
    least_side = max(least_side, MAX_GAP)
    if len(lines) < 2 * least_side or lines.shape[1] < 8 * BANDS:
        return []
    changes = np.abs(np.diff(lines, axis=0)).astype(np.float32)
    per_band = cv2.resize(changes, (BANDS, len(changes)), interpolation=cv2.INTER_AREA)
    usual = cv2.blur(per_band, (1, 41))
    is_abrupt = per_band > SEAM * usual + 0.5
    misses = np.count_nonzero(~is_abrupt & (usual >= 0.5), axis=1)
    seams = np.flatnonzero(is_abrupt[:, 0] & is_abrupt[:, 1:].any(axis=1) & (misses <= 1)) + 1
    seams = seams[(seams >= least_side) & (seams <= len(lines) - least_side)]
    groups = np.split(seams, np.flatnonzero(np.diff(seams) > MAX_GAP) + 1)
    spans = [(int(group[0]), int(group[-1])) for group in groups if len(group)]
    return [(end, start) for end, start in spans if start - end <= MAX_GAP]


def _is_gap(lines: np.ndarray) -> bool:
    if len(lines) < MIN_GAP:
        return False
    unevenness = np.abs(lines - lines.mean(axis=1, keepdims=True)).mean(axis=1)
    return bool(np.median(unevenness) < SHARP / 2)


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
