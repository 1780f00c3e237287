"""Benign against malignant, per lesion image."""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from mmbus.evaluation.segmentation import ratio
from mmbus.prepare.dataset import CLASSES


def diagnosis_scores(
    labels: Sequence[str], p_malignant: Sequence[float | None], threshold: float = 0.5
) -> dict[str, float]:
    """Return ``accuracy``, ``auc``, and each class's precision, recall and F1.

    Normal images don't count. ``None`` means that no lesion was found: such an image ranks as 0
    for the AUC, is wrong whatever its label, and is counted in ``no_lesion_found``.
    """
    cases = [(label, p) for label, p in zip(labels, p_malignant, strict=True) if label in CLASSES]
    truth = np.array([label for label, _ in cases], str)
    called = np.array(["none" if p is None else CLASSES[p >= threshold] for _, p in cases], str)
    auc = math.nan
    if len(set(truth)) == len(CLASSES):
        auc = float(roc_auc_score(truth == "malignant", [p or 0.0 for _, p in cases]))
    scores = {"accuracy": ratio((called == truth).sum(), len(cases)), "auc": auc}
    for name in CLASSES:
        are, said = truth == name, called == name
        right = (are & said).sum()
        scores[f"{name}_precision"] = ratio(right, said.sum())
        scores[f"{name}_recall"] = ratio(right, are.sum())
        scores[f"{name}_f1"] = ratio(2 * right, said.sum() + are.sum())
    return scores | {"no_lesion_found": int((called == "none").sum())}
