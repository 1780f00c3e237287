"""What networks say of a scan before anything is decided. Ensembles average this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.findings.boxes import fuse


@dataclass(frozen=True)
class Evidence:
    """A detector gives ``detections``, and the other models maps of log-odds.

    ``lesion`` has the scan's size. ``malignancy`` has any size, and is (1, 1) for a whole scan.
    ``presence`` is the probability that the scan holds a lesion at all. With
    ``presence_decides`` it alone says whether the scan has a finding, however faint the map.
    ``mask_shape`` is the scan's (H, W) if the detector gives each box a mask.
    """

    detections: list[Lesion] | None = None
    lesion: np.ndarray | None = None
    malignancy: np.ndarray | None = None
    presence: float = 1.0
    presence_decides: bool = False
    mask_shape: tuple[int, int] | None = None

    @classmethod
    def of_maps(
        cls, shape: Sequence[int], lesion: np.ndarray, malignancy: np.ndarray, presence: float
    ) -> "Evidence":
        """Take LesionNet's three outputs, all log-odds, for a scan of this (H, W)."""
        return cls(None, resized(lesion, shape), malignancy, float(sigmoid(presence)))


def average(members: Sequence[Evidence]) -> Evidence:
    if len(members) == 1:
        return members[0]
    boxes = [member.detections for member in members if member.detections is not None]
    if len(boxes) == len(members):
        if len({member.mask_shape for member in members}) > 1:
            raise MmbusError("The detectors of an ensemble must all give masks, or all give none.")
        shares = [replace(each, score=each.score / len(boxes)) for b in boxes for each in b]
        return Evidence(fuse(shares), mask_shape=members[0].mask_shape)
    if boxes:
        raise MmbusError(
            "An ensemble takes either detectors, such as Faster or Mask R-CNN, or models that "
            "give one mask for the whole scan, not both."
        )
    lesions = [member.lesion for member in members if member.lesion is not None]
    odds = [member.malignancy for member in members if member.malignancy is not None]
    return Evidence(
        lesion=mean_map(lesions) if lesions else None,
        malignancy=mean_map(odds) if odds else None,
        presence=float(np.mean([member.presence for member in members])),
        presence_decides=all(member.presence_decides for member in members),
    )


def resized(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return cv2.resize(values, (shape[1], shape[0]))


def sigmoid(log_odds: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def mean_map(maps: Sequence[np.ndarray]) -> np.ndarray:
    """Average maps of any sizes, at the largest."""
    shape = max(each.shape for each in maps)
    return np.mean([resized(each, shape) for each in maps], 0)
