"""Missed cancers and marked normal scans. Neither means much without the other."""

from collections.abc import Sequence

import numpy as np

from mmbus.evaluation.bootstrap import Figures, means


class Marking:
    """Whether each scan got a finding, wherever in the scan that is and whatever it is called.

    ``marked`` is the model's own decision. ``lesion_scores`` say how that decision would change
    with the lesion threshold. Where one is ``None``, the decision stands at every threshold.
    """

    def __init__(
        self,
        labels: Sequence[str],
        marked: Sequence[bool],
        lesion_scores: Sequence[float | None],
    ) -> None:
        self.size = len(labels)
        self.malignant = np.array(labels, str) == "malignant"
        self.normal = np.array(labels, str) == "normal"
        self.marked = np.array(marked, bool)
        self.lesion_scores = np.array(lesion_scores, float)
        self.per_scan = {
            "cancers_unmarked": np.where(self.malignant, ~self.marked, np.nan),
            "normals_marked": np.where(self.normal, self.marked, np.nan),
            "lesions_unmarked": np.where(self.normal, np.nan, ~self.marked),
        }

    @property
    def has_curve(self) -> bool:
        has_scores = not np.isnan(self.lesion_scores).all()
        return bool(has_scores and self.malignant.any() and self.normal.any())

    def figures(self, weights: np.ndarray) -> Figures:
        return means(weights, self.per_scan)

    def curve(self) -> dict[str, np.ndarray]:
        """Return both shares at each threshold that changes one, from the highest threshold down.

        The first marks nothing. A scan that scores 0 has no place to mark at any threshold.
        """
        scores = np.where(np.isnan(self.lesion_scores), self.marked, self.lesion_scores)
        cancers, normals = np.sort(scores[self.malignant]), np.sort(scores[self.normal])
        counted = (self.malignant | self.normal) & (scores > 0)
        thresholds = np.append(np.inf, np.unique(scores[counted])[::-1])
        return {
            "threshold": thresholds,
            "cancers_unmarked": np.searchsorted(cancers, thresholds) / len(cancers),
            "normals_marked": 1 - np.searchsorted(normals, thresholds) / len(normals),
        }
