"""A model's temperature and thresholds, fitted on held-out scans if there are enough of them."""

from collections.abc import Sequence

import numpy as np

from mmbus.data.dataset import Record
from mmbus.evaluation import scorer
from mmbus.findings.predictions import NONE, Prediction

MIN_PER_CLASS = 15
_SUREST = 1 - 1e-9


def fit(
    records: Sequence[Record],
    predictions: Sequence[Prediction],
    sensitivity: float | None = None,
    cancers_unmarked: float | None = None,
) -> dict[str, float]:
    """Return what these scans suffice for, on the scale of the given predictions.

    ``temperature`` and ``best_threshold`` take ``MIN_PER_CLASS`` detected scans of each class.
    That threshold calls the share ``sensitivity`` of the detected cancers malignant, or without
    it has the best balanced accuracy. ``lesion_threshold`` leaves the share ``cancers_unmarked``
    of the cancers without a finding, and takes enough of them to measure that: 49 for 2%.
    """
    diagnosis, fitted = scorer.diagnosis(records, predictions), {}
    detected = diagnosis.called != NONE
    benign, cancers = (
        diagnosis.p[detected & kind] for kind in (diagnosis.benign, diagnosis.malignant)
    )
    if min(len(benign), len(cancers)) >= MIN_PER_CLASS:
        fitted["temperature"] = diagnosis.temperature()
        fitted["best_threshold"] = (
            diagnosis.best_threshold() if sensitivity is None else _cut(cancers, 1 - sensitivity)
        )
    if cancers_unmarked is not None:
        marking = scorer.marking(records, predictions)
        scores = marking.lesion_scores[marking.malignant]
        if _rank(len(scores), cancers_unmarked) and marking.normal.sum() >= MIN_PER_CLASS:
            fitted["lesion_threshold"] = _cut(scores, cancers_unmarked)
    return fitted


def _cut(scores: np.ndarray, share: float) -> float:
    """The highest of the scores below which at most ``share`` of new ones are expected to fall."""
    lowest = np.sort(scores)[max(_rank(len(scores), share), 1) - 1]
    return float(np.clip(lowest, 1 - _SUREST, _SUREST))


def _rank(count: int, share: float) -> int:
    """A new score falls below the k-th lowest of ``count`` with a chance of k / (count + 1)."""
    return min(int(share * (count + 1) + 1e-9), count)
