"""A stamp is a short hash of what a model drew on a scan.

``predict`` writes it as plain text into the files that it saves for correction. If the labels that
``prepare`` reads from them still have that stamp, no one has corrected them. A mark that says
"automatic" would not do, since tools keep such marks after a correction, or drop them without one.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from mmbus.data.lesion_masks import union
from mmbus.data.lesions import Lesion

_PREFIX, _DIGITS = "mmbus-labels-", 16
_STAMP = re.compile(f"{_PREFIX}[0-9a-f]{{{_DIGITS}}}")


def stamp(lesions: Sequence[Lesion]) -> str:
    """It does not depend on the lesions' order, on how a mask is split, or on holes in it."""
    digest = hashlib.sha256()
    for label in sorted({lesion.label for lesion in lesions}):
        own = [lesion for lesion in lesions if lesion.label == label]
        boxes = sorted([round(side) for side in each.box] for each in own if not each.mask)
        digest.update(f"{label} {boxes}".encode())
        if masks := [each.mask for each in own if each.mask]:
            _, _, right, bottom = np.max([mask.box for mask in masks], axis=0).tolist()
            digest.update(f"{right} {bottom}".encode())
            digest.update(_filled(union(masks, (bottom, right))).tobytes())
    return _PREFIX + digest.hexdigest()[:_DIGITS]


def stamps_in(texts: Iterable[str]) -> set[str]:
    return {found for text in texts for found in _STAMP.findall(text)}


def _filled(mask: np.ndarray) -> np.ndarray:
    pixels = mask.astype(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(pixels, contours, -1, 1, cv2.FILLED)
