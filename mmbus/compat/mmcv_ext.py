"""``mmcv._ext`` for mmcv-lite: NMS and RoIAlign from torchvision, in mmcv's calling convention."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
import torchvision
from torch import Tensor

from mmbus.errors import MmbusError

_AVERAGE = 1  # mmcv's number for pool_mode="avg"


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    boxes = boxes.float()
    if offset:  # 1 means that x2 and y2 are a box's last pixel, not its edge
        boxes = boxes + boxes.new_tensor([0, 0, offset, offset])
    return torchvision.ops.nms(boxes, scores.float(), iou_threshold)


def roi_align_forward(
    features: Tensor, rois: Tensor, output: Tensor, *_argmax: Tensor, **options: Any
) -> None:
    if options["pool_mode"] != _AVERAGE:
        _refuse("roi_align with pool_mode='max'")
    pooled = torchvision.ops.roi_align(
        features.float(),
        rois.float(),
        output_size=(options["aligned_height"], options["aligned_width"]),
        spatial_scale=options["spatial_scale"],
        sampling_ratio=options["sampling_ratio"],
        aligned=options["aligned"],
    )
    output.copy_(pooled)


def roi_align_backward(
    grad_output: Tensor, rois: Tensor, _y: Tensor, _x: Tensor, grad_input: Tensor, **options: Any
) -> None:
    grad_input.copy_(
        torch.ops.torchvision._roi_align_backward(
            grad_output.float(),
            rois.float(),
            options["spatial_scale"],
            options["aligned_height"],
            options["aligned_width"],
            *grad_input.shape,
            options["sampling_ratio"],
            options["aligned"],
        )
    )


def __getattr__(name: str) -> Callable[..., NoReturn]:
    """mmcv checks on import that each op exists, so the others fail only when called."""
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *args, **kwargs: _refuse(name)


def _refuse(op: str) -> NoReturn:
    raise MmbusError(
        f"The op {op} needs a compiled mmcv. Run:\n"
        "  pip uninstall mmcv-lite && mim install mmcv==2.1.0"
    )
