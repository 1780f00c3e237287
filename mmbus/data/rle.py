"""Masks as COCO stores them."""

import warnings
from typing import Any

import numpy as np
from pycocotools import mask as rle

from mmbus.io.images import MAX_PIXELS


def encode_mask(mask: np.ndarray) -> dict[str, Any]:
    """Return a mask as COCO's run lengths."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        encoded = rle.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def decode_mask(segmentation: Any, shape: tuple[int, int]) -> np.ndarray:
    """Return COCO's polygons or run lengths as a mask."""
    if isinstance(segmentation, list):
        polygons = [points for points in segmentation if len(points) >= 6]  # three corners
        if not polygons:
            return np.zeros(shape, bool)
        segmentation = rle.merge(rle.frPyObjects(polygons, *shape))
    elif np.prod(segmentation["size"]) > MAX_PIXELS:
        raise ValueError(f"its mask has more than {MAX_PIXELS:,} pixels")
    elif isinstance(segmentation["counts"], list):
        segmentation = rle.frPyObjects(segmentation, *segmentation["size"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return rle.decode(segmentation).astype(bool, order="C")
