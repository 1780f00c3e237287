"""A RoI head that assigns, samples and scores a whole batch at once."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models import StandardRoIHead
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from mmbus.models.heads import sampling
from mmbus.registry import register


@register("MODELS", "mmdet")
class BatchedRoIHead(StandardRoIHead):
    """``StandardRoIHead``'s parameters and box losses, with no loop over images."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.train_cfg:
            plain = not (
                self.with_mask
                or self.bbox_head.reg_decoded_bbox
                or self.bbox_head.custom_activation
            )
            sampling.require_plain(
                self, self.bbox_assigner, self.bbox_sampler, "StandardRoIHead", plain
            )

    def loss(
        self,
        x: Sequence[Tensor],
        rpn_results_list: list[InstanceData],
        batch_data_samples: list[Any],
    ) -> dict[str, Tensor]:
        head = self.bbox_head
        truth = [sample.gt_instances for sample in batch_data_samples]
        lesions, real = sampling.pad_boxes([each.bboxes for each in truth])
        classes = torch.stack([F.pad(t.labels, (0, real.shape[1] - len(t))) for t in truth])
        boxes, samples = self._sample(rpn_results_list, lesions, real)
        labels = torch.where(samples.positive, classes.gather(1, samples.lesion), head.num_classes)
        targets = sampling.box_targets(head.bbox_coder, boxes, lesions, samples)

        images = torch.arange(len(boxes), device=boxes.device).repeat_interleave(boxes.shape[1])
        outputs = self._bbox_forward(x, torch.cat([images[:, None], boxes.flatten(0, 1)], 1))
        scores, deltas = outputs["cls_score"].float(), outputs["bbox_pred"].float()
        labels, used = labels.flatten(), samples.used.flatten().float()
        deltas = deltas.view(len(labels), -1, 4)
        deltas = sampling.take(deltas, labels.clamp(max=deltas.shape[1] - 1)[:, None])[:, 0]
        weights = samples.positive.view(-1, 1).expand(-1, 4).float()
        count = used.sum().clamp(min=1)
        return {
            "loss_cls": head.loss_cls(scores, labels, used, avg_factor=count),
            "acc": 100 * ((scores.argmax(1) == labels) * used).sum() / count,
            "loss_bbox": head.loss_bbox(deltas, targets, weights, avg_factor=count),
        }

    def _sample(
        self, proposals: list[InstanceData], lesions: Tensor, real: Tensor
    ) -> tuple[Tensor, sampling.Samples]:
        boxes, usable = sampling.pad_boxes([each.bboxes for each in proposals])
        if "usable" in proposals[0]:
            usable = pad_sequence([each.usable for each in proposals], batch_first=True)
        match = sampling.assign(self.bbox_assigner, boxes, lesions, real)
        match = match.masked_fill(~usable, sampling.IGNORED)
        if self.bbox_sampler.add_gt_as_proposals:
            themselves = torch.arange(real.shape[1], device=real.device)
            match = torch.cat([torch.where(real, themselves, sampling.IGNORED), match], 1)
            boxes = torch.cat([lesions, boxes], 1)
        samples = sampling.sample(self.bbox_sampler, match)
        return sampling.take(boxes, samples.index), samples
