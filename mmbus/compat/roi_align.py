"""A compiled mmcv's RoIAlign reads its maps as contiguous, whatever their memory layout."""

from functools import wraps

import mmcv._ext
from mmcv.ops import RoIAlign
from torch import Tensor


def accept_any_layout() -> None:
    """Without this it pools the wrong values from channels-last maps, and raises no error."""
    if not (getattr(mmcv._ext, "__file__", None) or "").endswith((".so", ".pyd")):
        return
    forward = RoIAlign.forward

    @wraps(forward)
    def on_contiguous(self: RoIAlign, maps: Tensor, rois: Tensor) -> Tensor:
        return forward(self, maps.contiguous(), rois)

    RoIAlign.forward = on_contiguous
