"""Ranked boxes per class from a lesion map, as a detector gives them. AP and FROC use these."""

from collections.abc import Iterator, Sequence

import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion
from mmbus.findings.boxes import iou
from mmbus.findings.evidence import Evidence
from mmbus.findings.pieces import SURE, Piece, split
from mmbus.findings.places import Window, lesion_level

# A wider or tighter outline: its shift in log-odds, and its share of the first guess's score.
OTHER_LEVELS = {-2.0: 0.1, 2.0: 0.1, -3.0: 0.05, 3.0: 0.05}
SAME_GUESS = 0.8  # IoU


def candidates(evidence: Evidence, places: Sequence[Piece]) -> list[Lesion]:
    """Where presence decides, the best place also gets further guesses at its extent."""
    logits = evidence.lesion
    assert logits is not None
    guesses = [(p.box, p.score * _sharpness(logits, p.window), p.p_malignant) for p in places]
    if evidence.presence_decides:
        best = int(np.argmax([place.score for place in places]))
        _, score, p_malignant = guesses[best]
        for box, share in _other_outlines(logits, places[best]):
            if iou([box], [guess[0] for guess in guesses]).max() <= SAME_GUESS:
                guesses.append((box, share * score, p_malignant))
    return [candidate for guess in guesses for candidate in per_class(*guess)]


def _other_outlines(logits: np.ndarray, place: Piece) -> Iterator[tuple[list[float], float]]:
    level = lesion_level(logits)
    for shift, share in OTHER_LEVELS.items():
        boxes = [piece.box for piece in split(logits > level + shift)]
        if boxes:
            yield boxes[iou([place.box], boxes).argmax()], share


def _sharpness(logits: np.ndarray, window: Window) -> float:
    """In and around a window, divide the pixels that surely are lesion by those that may be.

    It is near 1 for a crisp outline, whose box is then likely to be tight, so it ranks boxes.
    """
    reach = max(side.stop - side.start for side in window) // 4
    around = logits[tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in window)]
    possible = np.count_nonzero(around > min(around.max(), 0) - SURE)
    return float((np.count_nonzero(around > SURE) or 1) / possible)


def per_class(box: list[float], score: float, p_malignant: float | None) -> list[Lesion]:
    if p_malignant is None:
        return [Lesion(box, score, UNDIAGNOSED)]
    return [
        Lesion(box, score * (1 - p_malignant), "benign"),
        Lesion(box, score * p_malignant, "malignant"),
    ]
