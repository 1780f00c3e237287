"""The networks as they are exported. Each takes one resized uint8 (H, W, C) image, in BGR order."""

from typing import Any

import torch
import torchvision
from mmdet.models.task_modules.coders.delta_xywh_bbox_coder import delta2bbox
from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.models.heads.capsule import CapsuleHead
from mmbus.models.heads.routing import EPSILON


class Graph(nn.Module):
    """``outputs`` names what ``forward`` returns."""

    outputs: tuple[str, ...]

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def normalised(self, image: Tensor) -> Tensor:
        settings = self.model.data_preprocessor
        pixels = image.float().permute(2, 0, 1)[None]
        flags = ("_channel_conversion", "channel_conversion", "to_rgb")
        if any(getattr(settings, flag, False) for flag in flags):
            pixels = pixels[:, [2, 1, 0]]
        return (pixels - settings.mean) / settings.std if hasattr(settings, "mean") else pixels


class LesionNetGraph(Graph):
    """Log-odds: two maps over the image, and one number."""

    outputs = ("lesion", "malignancy", "presence")

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        lesion, malignancy, presence = self.model(self.normalised(image))
        return lesion[0, 0], malignancy[0, 0], presence[0]


class SegmenterGraph(Graph):
    """A map of log-odds, above 0 on the lesion."""

    outputs = ("lesion",)

    def forward(self, image: Tensor) -> Tensor:
        logits = self.model(self.normalised(image))
        logits = F.interpolate(logits, image.shape[:2], mode="bilinear")[0]
        if self.model.out_channels > 1:
            return logits[1] - logits[0]
        return logits[0] - float(torch.tensor(self.model.decode_head.threshold).logit())


class ClassifierGraph(Graph):
    """The log-odds of malignancy."""

    outputs = ("malignancy",)

    def forward(self, image: Tensor) -> Tensor:
        scores = self.model.head(self.model.extract_feat(self.normalised(image)))[0]
        if isinstance(self.model.head, CapsuleHead):
            scores = (scores + EPSILON).log()
        return scores[1] - scores[0]


class DetectorGraph(Graph):
    """Faster R-CNN before its last NMS: (N, 2, 4) boxes as shares of the image, (N, 2) scores."""

    outputs = ("boxes", "scores")

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        divisor = self.model.data_preprocessor.pad_size_divisor
        height, width = image.shape[:2]
        right, below = ((divisor - side % divisor) % divisor for side in (width, height))
        levels = self.model.extract_feat(F.pad(self.normalised(image), (0, right, 0, below)))
        limit = _shape(image)[[1, 0, 1, 0]].float()
        rois, pooled = self._pool(levels, self._propose(levels, limit))
        head = self.model.roi_head.bbox_head
        scores, deltas = head(pooled)
        boxes = _decode(head, rois, deltas, limit) / limit
        return boxes.expand(-1, head.num_classes, -1), scores.softmax(1)[:, :-1]

    def _propose(self, levels: list[Tensor], limit: Tensor) -> Tensor:
        head, settings = self.model.rpn_head, self.model.test_cfg.rpn
        generator, kept = head.prior_generator, []
        for level, base, stride in zip(
            levels, generator.base_anchors, generator.strides, strict=True
        ):
            logits, deltas = (out.permute(0, 2, 3, 1) for out in head.forward_single(level))
            logits, index = _top(logits.flatten(), settings.nms_pre)
            pixel, columns = index.div(len(base), rounding_mode="floor"), _shape(level)[3]
            x, y = pixel % columns, pixel.div(columns, rounding_mode="floor")
            anchors = base[index % len(base)] + torch.stack([x, y, x, y], 1) * stride[0]
            boxes = _decode(head, anchors, deltas.reshape(-1, 4)[index], limit)[:, 0]
            large = (boxes[:, 2:] - boxes[:, :2]).amin(1) > settings.min_bbox_size
            boxes, logits = boxes[large], logits[large]
            keep = torchvision.ops.nms(boxes, logits.sigmoid(), settings.nms.iou_threshold)
            kept.append((boxes[keep], logits[keep]))
        boxes, logits = (torch.cat(parts) for parts in zip(*kept, strict=True))
        return boxes[_top(logits, settings.max_per_img)[1]]

    def _pool(self, levels: list[Tensor], boxes: Tensor) -> tuple[Tensor, Tensor]:
        """Return the boxes in the order of their levels, and their features."""
        extractor = self.model.roi_head.bbox_roi_extractor
        rois = torch.cat([torch.zeros_like(boxes[:, :1]), boxes], 1)
        level_of = extractor.map_roi_levels(rois, extractor.num_inputs)
        chosen = [rois[level_of == number] for number in range(extractor.num_inputs)]
        pooled = [
            torchvision.ops.roi_align(
                level, own, layer.output_size, layer.spatial_scale, layer.sampling_ratio, True
            )
            for level, own, layer in zip(levels, chosen, extractor.roi_layers, strict=False)
        ]
        return torch.cat(chosen)[:, 1:], torch.cat(pooled)


def _decode(head: Any, boxes: Tensor, deltas: Tensor, limit: Tensor) -> Tensor:
    coder = head.bbox_coder
    moved = delta2bbox(boxes, deltas, coder.means, coder.stds)
    return moved.reshape(-1, int(deltas.shape[1]) // 4, 4).clamp(min=0).minimum(limit)


def _top(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return values.topk(_shape(values)[0].minimum(torch.tensor(count)))


def _shape(tensor: Tensor) -> Tensor:
    """A shape that the trace reads at run time."""
    return torch._shape_as_tensor(tensor)
