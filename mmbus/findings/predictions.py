"""What a model says of a scan."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion

MIN_SCORE = 0.5
NONE = "no lesion found"
NOTICE = "Research software, not a medical device."


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one scan. What a model can't give is ``None``.

    ``lesions`` are the findings, one per lesion. ``candidates`` are the boxes behind them, per
    class and down to low scores, for AP and FROC. ``mask`` is bool, at the scan's original size; a
    stored one is read on demand by ``mask_reader``. ``p_malignant`` is ``None`` if no lesion was
    found, which is not the same as benign. It means malignant from ``threshold`` up, or from 0.5.
    Such a scan may have ``p_if_missed`` instead: how malignant its most lesion-like place looks.

    ``lesion_score`` is the highest score of any lesion-like place in the scan, or 0 without one.
    The scan has a finding when it is ``min_score`` or more.
    """

    lesions: list[Lesion] | None = None
    mask: np.ndarray | None = field(default=None, repr=False)
    p_malignant: float | None = None
    threshold: float | None = None
    mask_reader: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    candidates: list[Lesion] | None = field(default=None, repr=False)
    p_if_missed: float | None = None
    lesion_score: float | None = None
    min_score: float = MIN_SCORE

    @property
    def findings(self) -> list[Lesion]:
        """Other tools list their low-scoring boxes among the ``lesions`` too."""
        return [lesion for lesion in self.lesions or [] if lesion.score >= self.min_score]

    @property
    def probability(self) -> float | None:
        """The scan's own probability of malignancy, or else its findings' highest."""
        if self.p_malignant is not None:
            return self.p_malignant
        return max(
            (f.p_malignant for f in self.findings if f.p_malignant is not None), default=None
        )

    @property
    def label(self) -> str:
        """One of benign, malignant, "no lesion found", and "lesion" if the model only marks."""
        if self.probability is not None:
            return call(self.probability, self.threshold)
        return UNDIAGNOSED if self.is_marked else NONE

    @property
    def is_marked(self) -> bool:
        """Whether the scan has a finding. A classifier's only finding is its probability."""
        if not self.locates:
            return self.probability is not None
        if self.findings:
            return True
        mask = self.read_mask()
        return mask is not None and bool(mask.any())

    @property
    def locates(self) -> bool:
        """Whether the model says where lesions are, with boxes or a mask."""
        return self.lesions is not None or self.has_mask

    @property
    def diagnoses(self) -> bool:
        return self.threshold is not None

    @property
    def has_mask(self) -> bool:
        return self.mask is not None or self.mask_reader is not None

    def called_at(self, threshold: float | None) -> "Prediction":
        """Return it with this threshold of malignancy, and its lesions labelled by that."""

        def called(lesion: Lesion) -> Lesion:
            p = lesion.p_malignant
            return lesion if p is None else replace(lesion, label=call(p, threshold))

        lesions = None if self.lesions is None else [called(each) for each in self.lesions]
        return replace(self, lesions=lesions, threshold=threshold)

    def read_mask(self) -> np.ndarray | None:
        return self.mask_reader() if self.mask_reader else self.mask


def call(p_malignant: float, threshold: float | None) -> str:
    return "malignant" if p_malignant >= (0.5 if threshold is None else threshold) else "benign"
