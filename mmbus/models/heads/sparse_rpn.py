"""A region proposal head that back-propagates through the sampled anchors only.

B is images, C channels, A anchors per pixel, N anchors per image, and K samples.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
import torchvision
from mmdet.models import RPNHead
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.models.heads import sampling
from mmbus.registry import register

Sizes = tuple[tuple[int, int], ...]  # the height and width of each level
_OUTSIDE = -1  # in place of the number of a pixel that lies beyond its level's edge


@register("MODELS", "mmdet")
class SparseRPNHead(RPNHead):
    """``RPNHead``'s parameters, losses and proposals, at a third of the arithmetic.

    The loss touches 256 anchors an image. So the dense pass runs without gradients, for the
    proposals, and the convolutions are applied again to those anchors' 3×3 patches.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.train_cfg:
            plain = (
                self.num_convs == 1
                and self.use_sigmoid_cls
                and not self.reg_decoded_bbox
                and self.train_cfg["allowed_border"] < 0
                and not getattr(self.sampler, "add_gt_as_proposals", False)
            )
            sampling.require_plain(self, self.assigner, self.sampler, "RPNHead", plain)

    def loss_and_predict(
        self, x: Sequence[Tensor], batch_data_samples: list[Any], proposal_cfg: Any = None
    ) -> tuple[dict[str, Tensor], list[InstanceData]]:
        sizes = tuple(tuple(level.shape[2:]) for level in x)
        anchors = _anchors(self.prior_generator, sizes, x[0].device)
        losses = self._sampled_loss(x, sizes, torch.cat(anchors), batch_data_samples)
        cfg = proposal_cfg or self.test_cfg
        if not self._has_plain_proposals(cfg.nms):
            raise MmbusError(
                "SparseRPNHead trains with clipped proposals and plain NMS. Use type='RPNHead'."
            )
        shapes = [sample.img_shape for sample in batch_data_samples]
        return losses, self._propose(x, anchors, shapes, cfg)

    def predict(
        self, x: Sequence[Tensor], batch_data_samples: list[Any], rescale: bool = False
    ) -> list[InstanceData]:
        plain = self.use_sigmoid_cls and self._has_plain_proposals(self.test_cfg.nms)
        if rescale or not plain:
            return super().predict(x, batch_data_samples, rescale)
        sizes = tuple(tuple(level.shape[2:]) for level in x)
        anchors = _anchors(self.prior_generator, sizes, x[0].device)
        shapes = [sample.img_shape for sample in batch_data_samples]
        return [
            each[each.pop("usable")] for each in self._propose(x, anchors, shapes, self.test_cfg)
        ]

    def _sampled_loss(
        self, x: Sequence[Tensor], sizes: Sizes, anchors: Tensor, batch: list[Any]
    ) -> dict[str, Tensor]:
        """Draw K of the (N, 4) anchors for each image, and compute both losses on those alone."""
        lesions, real = sampling.pad_boxes([sample.gt_instances.bboxes for sample in batch])
        shapes = [tuple(sample.pad_shape) for sample in batch]
        inside = torch.stack(
            [_anchors_inside(self.prior_generator, sizes, s, anchors.device) for s in shapes]
        )
        # An anchor in the padding is emptied, so that it can't be a lesion's best match.
        anchors = anchors * inside[..., None]
        match = sampling.assign(self.assigner, anchors, lesions, real)
        samples = sampling.sample(self.sampler, match.masked_fill(~inside, sampling.IGNORED))
        boxes = sampling.take(anchors, samples.index)
        targets = sampling.box_targets(self.bbox_coder, boxes, lesions, samples)

        scores, deltas = self._forward_at(x, sizes, samples.index)
        positive = samples.positive.view(-1, 1).float()
        used = samples.used.view(-1, 1).float()
        # As in mmdet, each image counts as having at least one positive and one negative.
        positives = samples.positive.sum(dim=1).clamp(min=1)
        negatives = (samples.used & ~samples.positive).sum(dim=1).clamp(min=1)
        count = (positives + negatives).sum()
        box_weights = positive.expand(-1, 4)
        return {
            "loss_rpn_cls": self.loss_cls(scores, positive, used, avg_factor=count),
            "loss_rpn_bbox": self.loss_bbox(deltas, targets, box_weights, avg_factor=count),
        }

    def _forward_at(
        self, x: Sequence[Tensor], sizes: Sizes, index: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the (B·K, 1) scores and (B·K, 4) deltas of the anchors with (B, K) numbers."""
        pixel = index // self.num_base_priors
        anchor_of_pixel = index.flatten() % self.num_base_priors
        patches = _patches_around(x, sizes, pixel)
        # On a single patch, the 3×3 convolution is a linear layer.
        kernel = self.rpn_conv.weight.permute(0, 2, 3, 1).flatten(1)
        hidden = F.linear(patches, kernel, self.rpn_conv.bias).relu()
        scores = self._per_anchor(self.rpn_cls, hidden)
        deltas = self._per_anchor(self.rpn_reg, hidden)
        return (
            sampling.take_one(scores, anchor_of_pixel).float(),
            sampling.take_one(deltas, anchor_of_pixel).float(),
        )

    def _per_anchor(self, conv: nn.Conv2d, hidden: Tensor) -> Tensor:
        """Apply a 1×1 convolution to (B·K, C) pixels. Return (B·K, A, outputs of one anchor)."""
        outputs = F.linear(hidden, conv.weight.flatten(1), conv.bias)
        return outputs.view(len(hidden), self.num_base_priors, -1)

    def _has_plain_proposals(self, nms: dict[str, Any]) -> bool:
        other_nms = nms.get("type", "nms") != "nms" or nms.keys() - {"type", "iou_threshold"}
        return self.bbox_coder.clip_border and not other_nms

    @torch.no_grad()
    def _propose(
        self, x: Sequence[Tensor], anchors: list[Tensor], shapes: list[tuple[int, int]], cfg: Any
    ) -> list[InstanceData]:
        """Decode the best anchors of each level, and return each image's boxes after NMS."""
        logits, deltas, best_anchors, levels = [], [], [], []
        for number, (features, level_anchors) in enumerate(zip(x, anchors, strict=True)):
            level_logits, level_deltas, index = self._best_of_level(features, cfg.nms_pre)
            logits.append(level_logits)
            deltas.append(level_deltas)
            best_anchors.append(level_anchors[index])
            levels.append(torch.full_like(level_logits, number))

        priors = torch.cat(best_anchors, dim=1)
        boxes = self.bbox_coder.decode(priors.flatten(0, 1), torch.cat(deltas, dim=1).flatten(0, 1))
        images = zip(
            boxes.view_as(priors),
            torch.cat(logits, dim=1),
            torch.cat(levels, dim=1),
            shapes,
            strict=True,
        )
        return [_suppress(*image, cfg) for image in images]

    def _best_of_level(self, features: Tensor, limit: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits, deltas and numbers of a level's best anchors: all, if limit ≤ 0."""
        logits, deltas = self.forward_single(features)
        logits = logits.permute(0, 2, 3, 1).float().flatten(1)
        deltas = deltas.permute(0, 2, 3, 1).float().reshape(len(features), -1, 4)
        count = logits.shape[1] if limit <= 0 else min(limit, logits.shape[1])
        logits, index = logits.topk(count)
        return logits, sampling.take(deltas, index), index


def _patches_around(x: Sequence[Tensor], sizes: Sizes, pixel: Tensor) -> Tensor:
    """Return the zero-padded 3×3 patches around (B, K) pixels of a pyramid, as (B·K, 9·C)."""
    all_pixels = torch.cat([level.flatten(2).mT for level in x], dim=1)
    neighbours = _neighbours(sizes, pixel.device)[pixel].flatten(1)
    within_level = neighbours != _OUTSIDE
    patches = sampling.take(all_pixels, neighbours.clamp(min=0)) * within_level[..., None]
    return patches.view(pixel.numel(), -1)


def _suppress(
    boxes: Tensor, logits: Tensor, levels: Tensor, shape: tuple[int, int], cfg: Any
) -> InstanceData:
    """Clip one image's boxes, and run NMS within each level.

    Boxes that are too small come last and are not ``usable``: to drop them would wait for the GPU.
    """
    height, width = shape
    boxes[:, 0::2].clamp_(0, width)
    boxes[:, 1::2].clamp_(0, height)
    shorter_side = (boxes[:, 2:] - boxes[:, :2]).amin(dim=1)
    large_enough = shorter_side > cfg.get("min_bbox_size", -1)
    ranking = logits.masked_fill(~large_enough, -torch.inf)
    if boxes.device.type == "cpu":  # many boxes go level by level, since the cost is quadratic
        keep = torchvision.ops.batched_nms(boxes, ranking, levels, cfg.nms.iou_threshold)
    else:  # each level is moved clear of the others, so that one call serves them all
        moved = boxes + levels[:, None] * (max(shape) + 1)
        keep = torchvision.ops.nms(moved, ranking, cfg.nms.iou_threshold)
    keep = keep[: cfg.max_per_img]
    return InstanceData(
        bboxes=boxes[keep],
        scores=logits[keep].sigmoid(),
        labels=torch.zeros_like(keep),
        usable=large_enough[keep],
    )


@lru_cache(maxsize=64)
def _anchors(generator: Any, sizes: Sizes, device: torch.device) -> list[Tensor]:
    return generator.grid_priors(sizes, device=device)


@lru_cache(maxsize=256)
def _anchors_inside(
    generator: Any, sizes: Sizes, shape: tuple[int, int], device: torch.device
) -> Tensor:
    """Return (N,): which anchors lie on an image of this shape, not in the batch's padding."""
    return torch.cat(generator.valid_flags(sizes, shape, device))


@lru_cache(maxsize=64)
def _neighbours(sizes: Sizes, device: torch.device) -> Tensor:
    """Return the numbers of each pixel's 3×3 neighbours in the flattened pyramid, as rows of 9."""
    tables, start = [], 0
    for height, width in sizes:
        numbers = torch.arange(start, start + height * width, device=device).view(height, width)
        padded = F.pad(numbers, (1, 1, 1, 1), value=_OUTSIDE)
        windows = padded.unfold(0, 3, 1).unfold(1, 3, 1)
        tables.append(windows.reshape(-1, 9))
        start += height * width
    return torch.cat(tables)
