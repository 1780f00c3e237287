"""A scan as one grey square."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmbus.data.framing import grey_square
from mmbus.registry import register


@register("TRANSFORMS")
class GreySquare(BaseTransform):
    """Squeezes ``img`` to a grey square of side ``size``, and any ``gt_seg_map`` with it."""

    def __init__(self, size: int) -> None:
        self.size = size

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        shape = self.size, self.size
        results |= {"img": grey_square(results["img"], self.size), "img_shape": shape}
        if "gt_seg_map" in results:
            share = cv2.resize(results["gt_seg_map"] * 255, shape, interpolation=cv2.INTER_AREA)
            results["gt_seg_map"] = (share > 127).astype(np.uint8)
        return results
