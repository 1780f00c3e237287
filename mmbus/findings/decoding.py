"""From evidence to findings. Testing, predicting and ONNX Runtime all decide here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from mmbus.data.lesions import SPECK_SHARE
from mmbus.findings.boxes import merge
from mmbus.findings.evidence import Evidence, resized, sigmoid
from mmbus.findings.predictions import MIN_SCORE, UNDIAGNOSED, Lesion, Prediction, call
from mmbus.io.spacing import Region, spacing_at

MAX_PIECES = 50
SURE = 1.5  # log-odds


def decide(
    evidence: Evidence, threshold: float | None = None, regions: Sequence[Region] = ()
) -> Prediction:
    """Keep the lesions that score ``MIN_SCORE``, and measure them in the scan's ``regions``."""
    mask = p_if_missed = None
    if evidence.detections is not None:
        candidates = evidence.detections
        places = merge(candidates, threshold)
        lesions = [_measured(each, None, regions) for each in places if each.score >= MIN_SCORE]
    elif evidence.lesion is not None:
        mask, lesions, candidates, places = np.zeros(evidence.lesion.shape, bool), [], [], []
        for lesion, window, piece, is_speck in _pieces(evidence, threshold):
            if not is_speck:
                places.append(lesion)
                candidates += _per_class(lesion, _sharpness(evidence.lesion, window))
            if lesion.score >= MIN_SCORE:
                mask[window] |= piece
                lesions += [] if is_speck else [_measured(lesion, piece, regions)]
        lesions.sort(key=lambda each: -each.score)
        mask &= bool(lesions)
        if places and not lesions:
            p_if_missed = max(places, key=lambda each: each.score).p_malignant
    else:
        odds = evidence.malignancy
        p = None if odds is None else float(sigmoid(odds.mean(dtype=float)))
        return Prediction(p_malignant=p, threshold=threshold)
    found = Prediction(
        lesions=lesions,
        mask=mask,
        threshold=threshold,
        candidates=candidates,
        p_if_missed=p_if_missed,
        lesion_score=max((place.score for place in places), default=0.0),
    )
    return replace(found, p_malignant=found.probability)


def _pieces(
    evidence: Evidence, threshold: float | None
) -> Iterator[tuple[Lesion, tuple[slice, slice], np.ndarray, bool]]:
    """Yield each piece of the mask: as a lesion, its window, its pixels there, and if a speck.

    Its score is the scan's ``presence`` times the mean probability of its pixels. A map that
    stays under one half still gives its peak, as a candidate.
    """
    assert evidence.lesion is not None
    logits, odds = evidence.lesion, evidence.malignancy
    cut = 0 if logits.max() > 0 else logits.max() - 1
    _, numbers, stats, _ = cv2.connectedComponentsWithStats((logits > cut).view(np.uint8))
    odds = None if odds is None else resized(odds, logits.shape)
    areas = stats[1:, 4]
    for index in np.argsort(-areas, kind="stable")[:MAX_PIECES]:
        x, y, width, height, area = stats[index + 1].tolist()
        window = slice(y, y + height), slice(x, x + width)
        piece = numbers[window] == index + 1
        score = evidence.presence * float(sigmoid(logits[window][piece]).mean(dtype=float))
        p = None if odds is None else float(sigmoid(odds[window][piece].mean(dtype=float)))
        label = UNDIAGNOSED if p is None else call(p, threshold)
        lesion = Lesion([x, y, x + width, y + height], score, label, p)
        yield lesion, window, piece, area < SPECK_SHARE * areas.max()


def _sharpness(logits: np.ndarray, window: tuple[slice, slice]) -> float:
    """The sure share of what may be lesion, in and around a window. It foretells a tight box."""
    reach = max(side.stop - side.start for side in window) // 4
    around = logits[tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in window)]
    possible = np.count_nonzero(around > min(around.max(), 0) - SURE)
    return float((np.count_nonzero(around > SURE) or 1) / possible)


def _per_class(lesion: Lesion, sharpness: float) -> list[Lesion]:
    """A box per class with its share of the score, as a detector gives them."""
    p, score = lesion.p_malignant, lesion.score * sharpness
    shares = {UNDIAGNOSED: 1.0} if p is None else {"benign": 1 - p, "malignant": p}
    return [Lesion(lesion.box, score * share, label) for label, share in shares.items()]


def _measured(lesion: Lesion, piece: np.ndarray | None, regions: Sequence[Region]) -> Lesion:
    sides = np.subtract(lesion.box[2:], lesion.box[:2])
    if piece is None:
        spans, area = np.diag(sides), np.pi / 4 * sides.prod()
    else:
        outline = cv2.findContours(piece.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        hull = cv2.convexHull(np.concatenate(outline[0])).reshape(-1, 2)
        spans, area = (hull[:, None] - hull).reshape(-1, 2), np.count_nonzero(piece)

    def size(pixel: Sequence[float]) -> tuple[float, float]:
        # The outline runs through the middles of the edge pixels.
        rim = 0 if piece is None else np.mean(pixel)
        longest = np.hypot(*(spans * pixel).T).max() + rim
        return round(float(longest), 2), round(float(area * np.prod(pixel)), 2)

    mm = spacing_at(regions, lesion.box)
    sizes = (*size((1, 1)), *(size(mm) if mm else (None, None)))
    return Lesion(lesion.box, lesion.score, lesion.label, lesion.p_malignant, *sizes)
