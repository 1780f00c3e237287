"""Benign against malignant, per lesion image."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from scipy.special import log_expit, logit

from mmbus.data.dataset import CLASSES
from mmbus.evaluation.bootstrap import Figures, means, ratio
from mmbus.findings.predictions import NONE

CALLS = (*CLASSES, NONE)
BINS = 10  # of probability, for the calibration error
BENIGN, MALIGNANT, MISSED = range(len(CALLS))  # their places in a confusion matrix


class Diagnosis:
    """Normal images don't count. Malignant is the positive class, from ``threshold`` up.

    A probability of ``None`` means that no lesion was found. It counts as 0 in the AUC, the Brier
    score and the calibration error, and as a wrong call whatever the label. On a malignant image
    it is a false negative, just as a call of benign is. Only ``ungated_auc`` takes such a scan's
    ``p_if_missed``.
    """

    def __init__(
        self,
        labels: Sequence[str],
        p_malignant: Sequence[float | None],
        threshold: float | Sequence[float] = 0.5,
        p_if_missed: Sequence[float | None] = (),
    ) -> None:
        self.size = len(labels)
        self.labels = np.array(labels, str)
        self.benign = self.labels == "benign"
        self.malignant = self.labels == "malignant"
        self.counted = self.benign | self.malignant
        self.p = np.array([p or 0.0 for p in p_malignant])
        self.ungated = np.array([p or other or 0 for p, other in zip_longest(self.p, p_if_missed)])
        called = np.where(self.p >= np.asarray(threshold), "malignant", "benign")
        self.called = np.where([p is None for p in p_malignant], NONE, called)
        self.bin = np.minimum(self.p * BINS, BINS - 1).astype(int)
        is_right = self.called == self.labels
        self.per_scan = {
            "accuracy": np.where(self.counted, is_right, np.nan),
            "sensitivity": np.where(self.malignant, is_right, np.nan),
            "specificity": np.where(self.benign, is_right, np.nan),
            "brier": np.where(self.counted, (self.p - self.malignant) ** 2, np.nan),
            "no_lesion_found": np.where(self.counted, self.called == NONE, np.nan),
        }

    @property
    def has_both_classes(self) -> bool:
        return bool(self.benign.any() and self.malignant.any())

    def confusion(self, weights: np.ndarray) -> np.ndarray:
        """Return (2, 3, R) counts: by true class, then by each of ``CALLS``."""
        counts = np.zeros((len(CLASSES), len(CALLS), len(weights)))
        for row, label in enumerate(CLASSES):
            for column, call in enumerate(CALLS):
                counts[row, column] = weights @ ((self.labels == label) & (self.called == call))
        return counts

    def figures(self, weights: np.ndarray) -> Figures:
        counts = self.confusion(weights)
        true_negatives = counts[BENIGN, BENIGN]
        true_positives = counts[MALIGNANT, MALIGNANT]
        benign, malignant = counts.sum(axis=1)
        positives = counts[:, MALIGNANT].sum(axis=0)
        negatives = counts[:, BENIGN].sum(axis=0) + counts[MALIGNANT, MISSED]
        specificity = ratio(true_negatives, benign)
        sensitivity = ratio(true_positives, malignant)
        return {
            "auc": self._auc(self.p, weights),
            "ungated_auc": self._auc(self.ungated, weights),
            "balanced_accuracy": (specificity + sensitivity) / 2,
            "ppv": ratio(true_positives, positives),
            "npv": ratio(true_negatives, negatives),
            "benign_f1": ratio(2 * true_negatives, benign + negatives),
            "malignant_f1": ratio(2 * true_positives, malignant + positives),
            "calibration_error": ratio(self._calibration_gap(weights), benign + malignant),
        } | means(weights, self.per_scan)

    def _calibration_gap(self, weights: np.ndarray) -> np.ndarray:
        """Sum over the bins how far the expected count of cancers is from the true one."""
        errors = (self.p - self.malignant) * self.counted
        in_bin = np.eye(BINS)[self.bin]  # (N, BINS)
        gaps = weights @ (in_bin * errors[:, None])
        return np.abs(gaps).sum(axis=1)

    def roc_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the false and the true positive rates as the threshold falls, from 0 and 0."""
        counts = _count_by_value(self.p, np.array([self.benign, self.malignant]))
        called = np.pad(counts[:, ::-1], ((0, 0), (1, 0))).cumsum(axis=1)
        false, true = ratio(called, called[:, -1:])
        return false, true

    def best_threshold(self) -> float:
        """Return the threshold with the best balanced accuracy, and of those the nearest to 0.5."""
        detected = self.called != NONE
        values = np.unique(self.p[detected & self.counted])
        midpoints = (values[1:] + values[:-1]) / 2
        options = np.append(midpoints, 0.5)
        options = options[np.argsort(np.abs(options - 0.5))]  # argmax takes the first of equals
        above = self.p >= options[:, None]
        true_positives = (above & self.malignant & detected).sum(axis=1)
        true_negatives = (~above & self.benign & detected).sum(axis=1)
        # The balanced accuracy times a constant. In whole numbers, ties are exact.
        merit = true_positives * self.benign.sum() + true_negatives * self.malignant.sum()
        return float(options[np.argmax(merit)])

    def temperature(self) -> float:
        """Return the divisor of the log-odds that fits the labels best, between 1/3 and 3.

        Platt's softened labels keep it finite when every scan is right.
        """
        from scipy.optimize import minimize_scalar  # slow to import, and scoring seldom needs it

        used = self.counted & (self.called != NONE)
        log_odds = logit(self.p[used].clip(1e-6, 1 - 1e-6))
        malignant = self.malignant[used]
        if len(set(malignant)) < 2:
            return 1.0
        class_sizes = np.where(malignant, malignant.sum(), (~malignant).sum())
        doubt = 1 / (class_sizes + 2)
        target = np.where(malignant, 1 - doubt, doubt)

        def cross_entropy(temperature: float) -> float:
            scaled = log_odds / temperature
            return -(target * log_expit(scaled) + (1 - target) * log_expit(-scaled)).sum()

        return float(minimize_scalar(cross_entropy, bounds=(1 / 3, 3)).x)

    def _auc(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The chance that a malignant image outranks a benign one, with a tie as half."""
        benign = _count_by_value(p, weights * self.benign)
        malignant = _count_by_value(p, weights * self.malignant)
        benign_outranked = benign.cumsum(axis=1) - benign / 2
        wins = (malignant * benign_outranked).sum(axis=1)
        return ratio(wins, benign.sum(axis=1) * malignant.sum(axis=1))


def _count_by_value(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Add up (R, N) weights for each distinct one of the (N,) values, from the lowest up."""
    order = np.argsort(values)
    _, starts = np.unique(values[order], return_index=True)
    return np.add.reduceat(weights[:, order], starts, axis=1, dtype=float)
