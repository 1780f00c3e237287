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
from torch import Tensor
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.models.heads import sampling
from mmbus.registry import register

Sizes = tuple[tuple[int, int], ...]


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
        with torch.no_grad():
            shapes = [sample.img_shape for sample in batch_data_samples]
            return losses, self._propose(x, anchors, shapes, proposal_cfg or self.test_cfg)

    def _sampled_loss(
        self, x: Sequence[Tensor], sizes: Sizes, anchors: Tensor, batch: list[Any]
    ) -> dict[str, Tensor]:
        device = anchors.device
        lesions, real = sampling.pad_boxes([sample.gt_instances.bboxes for sample in batch])
        inside = torch.stack(
            [_inside(self.prior_generator, sizes, tuple(s.pad_shape), device) for s in batch]
        )
        # An anchor in the padding is emptied, so that it can't be a lesion's best match.
        anchors = anchors * inside[..., None]
        match = sampling.assign(self.assigner, anchors, lesions, real)
        samples = sampling.sample(self.sampler, match.masked_fill(~inside, sampling.IGNORED))
        boxes = sampling.take(anchors, samples.index)
        targets = sampling.box_targets(self.bbox_coder, boxes, lesions, samples)

        scores, deltas = self._forward_at(x, sizes, samples.index)
        positive, used = samples.positive.view(-1, 1).float(), samples.used.view(-1, 1).float()
        # As in mmdet, each image counts as having at least one positive and one negative.
        kinds = torch.stack([samples.positive, samples.used & ~samples.positive])
        count = kinds.sum(2).clamp(min=1).sum()
        return {
            "loss_rpn_cls": self.loss_cls(scores, positive, used, avg_factor=count),
            "loss_rpn_bbox": self.loss_bbox(
                deltas, targets, positive.expand(-1, 4), avg_factor=count
            ),
        }

    def _forward_at(
        self, x: Sequence[Tensor], sizes: Sizes, index: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the (B·K, 1) scores and (B·K, 4) deltas of (B, K) anchors."""
        pixel, kind = index // self.num_base_priors, index.flatten() % self.num_base_priors
        pixels = torch.cat([level.flatten(2).mT for level in x], 1)
        taps = _neighbours(sizes, index.device)[pixel].flatten(1)
        patches = sampling.take(pixels, taps.clamp(min=0)) * (taps >= 0)[..., None]
        kernel = self.rpn_conv.weight.permute(0, 2, 3, 1).flatten(1)
        hidden = F.linear(patches.view(len(kind), -1), kernel, self.rpn_conv.bias).relu()
        scores, deltas = (
            F.linear(hidden, conv.weight.flatten(1), conv.bias).view(len(kind), -1, width)
            for conv, width in ((self.rpn_cls, 1), (self.rpn_reg, 4))
        )
        kind = kind[:, None]
        return sampling.take(scores, kind)[:, 0].float(), sampling.take(deltas, kind)[:, 0].float()

    def _require_plain_proposals(self, nms: dict[str, Any]) -> None:
        other_nms = nms.get("type", "nms") != "nms" or nms.keys() - {"type", "iou_threshold"}
        if other_nms or not self.bbox_coder.clip_border:
            raise MmbusError(
                "SparseRPNHead trains with clipped proposals and plain NMS. Use type='RPNHead'."
            )

    def _propose(
        self, x: Sequence[Tensor], anchors: list[Tensor], shapes: list[tuple[int, int]], cfg: Any
    ) -> list[InstanceData]:
        self._require_plain_proposals(cfg.nms)
        chosen = []
        for number, (level, level_anchors) in enumerate(zip(x, anchors, strict=True)):
            scores, deltas = (out.permute(0, 2, 3, 1).float() for out in self.forward_single(level))
            count = len(level_anchors) if cfg.nms_pre <= 0 else min(cfg.nms_pre, len(level_anchors))
            scores, index = scores.flatten(1).topk(count)
            deltas = sampling.take(deltas.reshape(len(level), -1, 4), index)
            chosen.append((scores, deltas, level_anchors[index], torch.full_like(scores, number)))
        scores, deltas, priors, levels = (
            torch.cat(parts, 1) for parts in zip(*chosen, strict=True)
        )
        boxes = self.bbox_coder.decode(priors.flatten(0, 1), deltas.flatten(0, 1)).view_as(priors)
        return [_suppress(*image, cfg) for image in zip(boxes, scores, levels, shapes, strict=True)]


def _suppress(
    boxes: Tensor, logits: Tensor, levels: Tensor, shape: tuple[int, int], cfg: Any
) -> InstanceData:
    """Clip one image's boxes, and run NMS within each level.

    Boxes that are too small come last and are not ``usable``: to drop them would wait for the GPU.
    """
    boxes[:, 0::2].clamp_(0, shape[1])
    boxes[:, 1::2].clamp_(0, shape[0])
    large = (boxes[:, 2:] - boxes[:, :2]).amin(1) > cfg.get("min_bbox_size", -1)
    apart = boxes + levels[:, None] * (max(shape) + 1)
    keep = torchvision.ops.nms(apart, logits.masked_fill(~large, -torch.inf), cfg.nms.iou_threshold)
    keep = keep[: cfg.max_per_img]
    return InstanceData(
        bboxes=boxes[keep], scores=logits[keep].sigmoid(), labels=keep * 0, usable=large[keep]
    )


@lru_cache(maxsize=64)
def _anchors(generator: Any, sizes: Sizes, device: torch.device) -> list[Tensor]:
    return generator.grid_priors(sizes, device=device)


@lru_cache(maxsize=256)
def _inside(generator: Any, sizes: Sizes, shape: tuple[int, int], device: torch.device) -> Tensor:
    return torch.cat(generator.valid_flags(sizes, shape, device))


@lru_cache(maxsize=64)
def _neighbours(sizes: Sizes, device: torch.device) -> Tensor:
    """Return the numbers of each pixel's 3×3 neighbours in the flattened pyramid, -1 outside."""
    tables, start = [], 0
    for height, width in sizes:
        numbers = torch.arange(start, start + height * width, device=device).view(height, width)
        windows = F.pad(numbers, (1, 1, 1, 1), value=-1).unfold(0, 3, 1).unfold(1, 3, 1)
        tables.append(windows.reshape(-1, 9))
        start += height * width
    return torch.cat(tables)
