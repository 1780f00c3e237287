"""A model's temperature and thresholds, fitted on held-out scans if there are enough of them."""

from collections.abc import Sequence

import numpy as np

from mmbus.data.dataset import Record
from mmbus.evaluation import scorer
from mmbus.evaluation.diagnosis import Diagnosis
from mmbus.findings.predictions import NONE, Prediction

MIN_PER_CLASS = 15
_SUREST = 1 - 1e-9  # a threshold of 0 or 1 would have an infinite logit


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
    fitted = _fit_diagnosis(scorer.diagnosis(records, predictions), sensitivity)
    if cancers_unmarked is not None:
        marking = scorer.marking(records, predictions)
        scores = marking.lesion_scores[marking.malignant]
        enough_cancers = _rank(len(scores), cancers_unmarked) > 0
        if enough_cancers and marking.normal.sum() >= MIN_PER_CLASS:
            fitted["lesion_threshold"] = _threshold_missing(scores, cancers_unmarked)
    return fitted


def _fit_diagnosis(diagnosis: Diagnosis, sensitivity: float | None) -> dict[str, float]:
    detected = diagnosis.called != NONE
    benign = diagnosis.p[detected & diagnosis.benign]
    cancers = diagnosis.p[detected & diagnosis.malignant]
    if min(len(benign), len(cancers)) < MIN_PER_CLASS:
        return {}
    if sensitivity is None:
        threshold = diagnosis.best_threshold()
    else:
        threshold = _threshold_missing(cancers, 1 - sensitivity)
    return {"temperature": diagnosis.temperature(), "best_threshold": threshold}


def _threshold_missing(scores: np.ndarray, share: float) -> float:
    """Return the highest of the scores that at most ``share`` of new ones should fall below.

    If the scores are too few to measure that share, return the lowest.
    """
    rank = max(_rank(len(scores), share), 1)
    threshold = np.sort(scores)[rank - 1]
    return float(np.clip(threshold, 1 - _SUREST, _SUREST))


def _rank(count: int, share: float) -> int:
    """Return the largest k for which a new score falls below the k-th lowest of ``count`` scores
    with a chance of at most ``share``. That chance is k / (count + 1).
    """
    against_rounding = 1e-9
    return min(int(share * (count + 1) + against_rounding), count)
