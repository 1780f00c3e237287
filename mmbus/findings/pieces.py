"""The separate pieces of a lesion map, each with its score and its diagnosis."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmbus.data.lesions import SPECK_SHARE
from mmbus.findings.evidence import Evidence, resized, sigmoid
from mmbus.findings.places import Window, lesion_level

MAX_PIECES = 50
SURE = 1.5  # log-odds


@dataclass
class Piece:
    """``pixels`` is its mask within ``window``. A speck stays in a mask, but is no lesion."""

    window: Window
    pixels: np.ndarray
    is_speck: bool
    score: float = 0.0
    p_malignant: float | None = None

    @property
    def box(self) -> list[float]:
        rows, columns = self.window
        return [columns.start, rows.start, columns.stop, rows.stop]

    def values(self, of_map: np.ndarray) -> np.ndarray:
        return of_map[self.window][self.pixels]


def find_pieces(evidence: Evidence) -> list[Piece]:
    """Return the largest ``MAX_PIECES``, largest first. Even a faint map gives its peak.

    Where presence decides, the piece with the highest peak scores the scan's presence, and the
    others less, in proportion to their peaks. So a blurred edge cannot cost a lesion its finding.
    Otherwise a piece scores the presence times the mean probability of its pixels.
    """
    logits = evidence.lesion
    assert logits is not None
    if evidence.presence_decides:
        pieces = split(logits > lesion_level(logits))
        for piece in pieces:  # a sure piece is a lesion, however large its neighbour is
            piece.is_speck &= bool(piece.values(logits).max() < SURE)
        peaks = [float(sigmoid(piece.values(logits).max())) for piece in pieces]
        highest = max(peak for peak, piece in zip(peaks, pieces, strict=True) if not piece.is_speck)
        shares = [min(peak / highest, 1.0) for peak in peaks]
    else:
        pieces = split(logits > (0 if logits.max() > 0 else logits.max() - 1))
        shares = [float(sigmoid(piece.values(logits)).mean(dtype=float)) for piece in pieces]

    odds = None if evidence.malignancy is None else resized(evidence.malignancy, logits.shape)
    for piece, share in zip(pieces, shares, strict=True):
        piece.score = evidence.presence * share
        if odds is not None:
            piece.p_malignant = float(sigmoid(piece.values(odds).mean(dtype=float)))
    return pieces


def split(mask: np.ndarray) -> list[Piece]:
    """Return the largest ``MAX_PIECES`` of a bool mask, largest first and without scores."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    filled = mask[top : top + height, left : left + width]
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(filled.astype(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    pieces = []
    for number in np.argsort(-areas, kind="stable")[:MAX_PIECES] + 1:
        x, y, width, height, area = stats[number].tolist()
        pieces.append(
            Piece(
                window=(slice(top + y, top + y + height), slice(left + x, left + x + width)),
                pixels=numbers[y : y + height, x : x + width] == number,
                is_speck=area < SPECK_SHARE * areas.max(),
            )
        )
    return pieces
