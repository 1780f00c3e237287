"""Transforms around a scan's lesion mask."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform

from mmbus.data.areas.area import Area
from mmbus.data.framing import lesion_input
from mmbus.errors import MmbusError
from mmbus.io.masks import read_union
from mmbus.registry import register

KINDS = ("mask", "masked", "crop")


@register("TRANSFORMS")
class LoadLesionMask(BaseTransform):
    """Reads ``mask_paths``, or takes a given ``lesion_mask``. Adds ``gt_seg_map``, of 0 and 1.

    The masks of a screen have its ``screen_shape``, and are cut to the ``area`` that ``img`` shows.
    """

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        mask = results.pop("lesion_mask", None)
        if mask is None and "mask_paths" not in results:
            raise MmbusError("Stage 2 needs a mask. Load the whole UCapsNet, which makes one.")
        if mask is None and "area" in results:
            whole = read_union(results["mask_paths"], results["screen_shape"])
            mask = whole[Area(*results["area"]).window]
        elif mask is None:
            mask = read_union(results["mask_paths"], results["ori_shape"])
        results["gt_seg_map"] = mask.astype(np.uint8)
        results["seg_fields"] = ["gt_seg_map"]
        return results


@register("TRANSFORMS")
class LesionInput(BaseTransform):
    """Makes stage 2's input. Takes ``gt_seg_map``, changes ``img`` and adds ``lesion_found``.

    Args:
        kind: "mask" for the binary mask (the paper), "masked" for the scan blackened outside
            it, or "crop" for the part of the scan around it.
        size: The side of the square that this is resized to.
        margin: What a crop adds on each side, as a share of the lesion's longer side.
    """

    def __init__(self, kind: str = "mask", size: int = 128, margin: float = 0.25) -> None:
        if kind not in KINDS:
            raise MmbusError(f"LesionInput's kind is {kind!r}, but must be one of {KINDS}.")
        self.kind, self.size, self.margin = kind, size, margin

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        mask = results.pop("gt_seg_map")
        image = lesion_input(results.get("img"), mask, self.kind, self.size, self.margin)
        shape, found = image.shape[:2], bool(mask.any())
        return results | {"img": image, "img_shape": shape, "lesion_found": found, "seg_fields": []}
