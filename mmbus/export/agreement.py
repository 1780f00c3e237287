"""Whether an export says what its checkpoint says."""

from collections.abc import Sequence

import numpy as np

from mmbus.errors import MmbusError
from mmbus.findings.boxes import iou
from mmbus.findings.predictions import Prediction

EXACT, INT8 = 0.02, 0.1


def check_agreement(pairs: Sequence[tuple[Prediction, Prediction]], int8: bool) -> float:
    """Return the worst scan's gap, or with int8 the mean gap. Raise if it is too wide."""
    gaps = [max(_gap(first, second), _gap(second, first)) for first, second in pairs]
    gap, limit = (np.mean(gaps), INT8) if int8 else (np.max(gaps), EXACT)
    if not gap <= limit:
        advice = " Export without --int8." if int8 else ""
        raise MmbusError(
            f"The export differs from PyTorch by {gap:.3f}, where {limit} is allowed, so it was "
            f"not kept.{advice}"
        )
    return float(gap)


def _gap(first: Prediction, second: Prediction) -> float:
    """From 0 to 1: how far the mask, or any candidate's box or score, is from its match.

    A candidate counts in proportion to its score, as faint ones come and go with rounding.
    """
    ours, theirs = first.candidates or [], second.candidates or []
    gaps = [0.0]
    for candidate in ours:
        alike = [each for each in theirs if each.label == candidate.label]
        overlaps = iou([candidate.box], [each.box for each in alike])[0]
        misses = [
            max(abs(candidate.score - each.score), candidate.score * (1 - overlap))
            for each, overlap in zip(alike, overlaps, strict=True)
        ]
        gaps.append(np.min([candidate.score, *misses]))
    if first.mask is not None and second.mask is not None and first.findings and second.findings:
        gaps.append((first.mask ^ second.mask).sum() / (first.mask.sum() + second.mask.sum()))
    return float(np.max(gaps))
