"""Benign against malignant, per lesion image."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, logit

from mmbus.data.dataset import CLASSES
from mmbus.evaluation.bootstrap import Figures, means, ratio
from mmbus.findings.predictions import NONE

CALLS = (*CLASSES, NONE)
BINS = 10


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
        self.benign, self.malignant = (self.labels == name for name in CLASSES)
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
        return np.array(
            [[weights @ ((self.labels == a) & (self.called == b)) for b in CALLS] for a in CLASSES],
            float,
        )

    def figures(self, weights: np.ndarray) -> Figures:
        table = self.confusion(weights)
        right, are = table[[0, 1], [0, 1]], table.sum(1)
        called_benign, called_malignant, _ = table.sum(0)
        cancers_unmarked = table[CLASSES.index("malignant"), CALLS.index(NONE)]
        said = np.array([called_benign + cancers_unmarked, called_malignant])
        recall, precision, f1 = ratio(right, are), ratio(right, said), ratio(2 * right, are + said)
        total, error = are.sum(0), self.p - self.malignant
        gaps = weights @ (np.eye(BINS)[self.bin] * (error * self.counted)[:, None])
        return {
            "auc": self._auc(self.p, weights),
            "ungated_auc": self._auc(self.ungated, weights),
            "balanced_accuracy": recall.mean(0),
            "ppv": precision[1],
            "npv": precision[0],
            "benign_f1": f1[0],
            "malignant_f1": f1[1],
            "calibration_error": ratio(np.abs(gaps).sum(1), total),
        } | means(weights, self.per_scan)

    def best_threshold(self) -> float:
        """Return the threshold with the best balanced accuracy, and of those the nearest to 0.5."""
        found = self.called != NONE
        values = np.unique(self.p[found & self.counted])
        options = np.append((values[1:] + values[:-1]) / 2, 0.5)
        options = options[np.argsort(np.abs(options - 0.5))]
        above = self.p >= options[:, None]
        malignant = (above & self.malignant & found).sum(1) * self.benign.sum()
        benign = (~above & self.benign & found).sum(1) * self.malignant.sum()
        return float(options[np.argmax(malignant + benign)])

    def temperature(self) -> float:
        """Return the divisor of the log-odds that fits the labels best, between 1/3 and 3.

        Platt's softened labels keep it finite when every scan is right.
        """
        used = self.counted & (self.called != NONE)
        odds, malignant = logit(self.p[used].clip(1e-6, 1 - 1e-6)), self.malignant[used]
        if len(set(malignant)) < 2:
            return 1.0
        doubt = 1 / (np.where(malignant, malignant.sum(), (~malignant).sum()) + 2)
        target = np.abs(malignant - doubt)

        def loss(t: float) -> float:
            return -(target * log_expit(odds / t) + (1 - target) * log_expit(-odds / t)).sum()

        return float(minimize_scalar(loss, bounds=(1 / 3, 3)).x)

    def _auc(self, p: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The chance that a malignant image outranks a benign one, with a tie as half."""
        order = np.argsort(p)
        starts = np.unique(p[order], return_index=True)[1]
        benign, malignant = (
            np.add.reduceat((weights * kind)[:, order], starts, axis=1, dtype=float)
            for kind in (self.benign, self.malignant)
        )
        wins = (malignant * (benign.cumsum(1) - benign / 2)).sum(1)
        return ratio(wins, benign.sum(1) * malignant.sum(1))
