"""From evidence to findings. Testing, predicting and ONNX Runtime all decide here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesion_masks import LesionMask, union
from mmbus.data.lesions import Lesion
from mmbus.findings.boxes import merge
from mmbus.findings.candidates import candidates, per_class
from mmbus.findings.evidence import Evidence, sigmoid
from mmbus.findings.measuring import measured
from mmbus.findings.pieces import Piece, find_pieces
from mmbus.findings.predictions import MIN_SCORE, Prediction, call


def decide(
    evidence: Evidence, threshold: float | None = None, min_score: float = MIN_SCORE
) -> Prediction:
    """Keep the lesions that score ``min_score``, and measure them in pixels."""
    if evidence.detections is not None:
        found = _from_boxes(evidence, threshold, min_score)
    elif evidence.lesion is not None:
        found = _from_maps(evidence, threshold, min_score)
    else:
        found = _from_diagnosis(evidence.malignancy, threshold)
    return replace(found, p_malignant=found.probability)


def decide_boxed(
    evidence: Evidence, threshold: float | None = None, min_score: float = MIN_SCORE
) -> Prediction:
    """Give exactly one lesion, which scores 1, for the evidence around a user's box."""
    assert evidence.lesion is not None
    piece = replace(find_pieces(evidence)[0], score=1.0)
    return Prediction(
        lesions=[_finding(piece, threshold)],
        mask=_mask([piece], evidence.lesion.shape),
        p_malignant=piece.p_malignant,
        threshold=threshold,
        candidates=per_class(piece.box, 1.0, piece.p_malignant),
        lesion_score=1.0,
        min_score=min_score,
    )


def _from_boxes(evidence: Evidence, threshold: float | None, min_score: float) -> Prediction:
    """Only findings keep their masks, since candidates are scored as boxes."""
    assert evidence.detections is not None
    places = merge(evidence.detections, threshold)
    lesions = [measured(place, regions=()) for place in places if place.score >= min_score]
    masks = [lesion.mask for lesion in lesions if lesion.mask]
    return Prediction(
        lesions=lesions,
        mask=union(masks, evidence.mask_shape) if evidence.mask_shape else None,
        threshold=threshold,
        candidates=[replace(each, mask=None) for each in evidence.detections],
        lesion_score=max((place.score for place in places), default=0.0),
        min_score=min_score,
    )


def _from_maps(evidence: Evidence, threshold: float | None, min_score: float) -> Prediction:
    assert evidence.lesion is not None
    pieces = find_pieces(evidence)
    places = [piece for piece in pieces if not piece.is_speck]
    ranked = sorted(places, key=lambda place: -place.score)
    lesions = [_finding(place, threshold) for place in ranked if place.score >= min_score]
    marked = [piece for piece in pieces if piece.score >= min_score] if lesions else []
    return Prediction(
        lesions=lesions,
        mask=_mask(marked, evidence.lesion.shape),
        threshold=threshold,
        candidates=candidates(evidence, places),
        p_if_missed=ranked[0].p_malignant if ranked and not lesions else None,
        lesion_score=ranked[0].score if ranked else 0.0,
        min_score=min_score,
    )


def _from_diagnosis(odds: np.ndarray | None, threshold: float | None) -> Prediction:
    p_malignant = None if odds is None else float(sigmoid(odds.mean(dtype=float)))
    return Prediction(p_malignant=p_malignant, threshold=threshold)


def _finding(piece: Piece, threshold: float | None) -> Lesion:
    label = UNDIAGNOSED if piece.p_malignant is None else call(piece.p_malignant, threshold)
    lesion = Lesion(piece.box, piece.score, label, piece.p_malignant, mask=_own_mask(piece))
    return measured(lesion, regions=())


def _own_mask(piece: Piece) -> LesionMask:
    rows, columns = piece.window
    return LesionMask(piece.pixels, corner=(columns.start, rows.start))


def _mask(pieces: Sequence[Piece], shape: tuple[int, ...]) -> np.ndarray:
    return union(map(_own_mask, pieces), shape)
