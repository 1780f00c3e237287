"""Faster R-CNN on a feature pyramid."""

from pathlib import Path
from typing import Any, ClassVar

import torch
import torchvision
from mmdet.models import FasterRCNN, MaskRCNN
from mmdet.models.task_modules.coders.delta_xywh_bbox_coder import delta2bbox
from torch import Tensor
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.export.adapters.graph import Graph, Job, graphs_of
from mmbus.export.quantise import fold_constants, quantise_products
from mmbus.models.scan_model import ScanModel


@graphs_of.register(FasterRCNN)
@graphs_of.register(MaskRCNN)
def _faster_rcnn(model: FasterRCNN, network: ScanModel) -> list[Graph]:
    if model.roi_head.with_mask:
        raise MmbusError(
            "A detector with a mask head cannot be exported, because the export would have no "
            "masks. Predict with its checkpoint."
        )
    if model.roi_head.with_shared_head:
        raise MmbusError(
            "Only a Faster R-CNN on a pyramid can be exported, and this is a C4 model."
        )
    return [DetectorGraph(network)]


class DetectorGraph(Graph):
    """Faster R-CNN before its last NMS: (N, 2, 4) boxes as shares of the image, (N, 2) scores."""

    name = "detector"
    outputs = ("boxes", "scores")
    dynamic_axes: ClassVar = {"image": {0: "height", 1: "width"}}
    takes_any_shape = True

    def limit_proposals(self, count: int) -> None:
        if count < 1:
            raise MmbusError("--proposals must be at least 1.")
        rpn = self.model.test_cfg.rpn
        for settings in (rpn, self.model.rpn_head.test_cfg):
            settings.update(max_per_img=count, nms_pre=min(rpn.nms_pre, 2 * count))

    def finish(self, path: Path, job: Job) -> dict[str, Any]:
        fold_constants(path)
        if job.int8:
            quantise_products(path)
        rpn, rcnn = self.model.test_cfg.rpn, self.model.test_cfg.rcnn
        limits = {
            "min_score": rcnn.score_thr,
            "nms_iou": rcnn.nms.iou_threshold,
            "max_count": rcnn.max_per_img,
            "proposals": rpn.max_per_img,
        }
        return {"detections": limits}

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
