"""A RoI head that assigns, samples and scores a whole batch at once.

B is images, G lesions (padded to the batch's most), and K sampled boxes.
"""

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
        boxes, samples = self._sample(rpn_results_list, lesions, real)
        labels = self._labels(truth, samples, lesions.shape[1]).flatten()
        targets = sampling.box_targets(head.bbox_coder, boxes, lesions, samples)

        outputs = self._bbox_forward(x, _as_rois(boxes))
        scores = outputs["cls_score"].float()
        deltas = _deltas_of_class(outputs["bbox_pred"].float(), labels)
        used = samples.used.flatten().float()
        box_weights = samples.positive.view(-1, 1).expand(-1, 4).float()
        count = used.sum().clamp(min=1)
        correct = (scores.argmax(dim=1) == labels) * used
        return {
            "loss_cls": head.loss_cls(scores, labels, used, avg_factor=count),
            "acc": 100 * correct.sum() / count,
            "loss_bbox": head.loss_bbox(deltas, targets, box_weights, avg_factor=count),
        }

    def _sample(
        self, proposals: list[InstanceData], lesions: Tensor, real: Tensor
    ) -> tuple[Tensor, sampling.Samples]:
        """Draw (B, K, 4) boxes from the proposals and, if the sampler says so, the lesions."""
        boxes, usable = sampling.pad_boxes([each.bboxes for each in proposals])
        if "usable" in proposals[0]:  # SparseRPNHead flags the boxes that RPNHead would drop
            usable = pad_sequence([each.usable for each in proposals], batch_first=True)
        match = sampling.assign(self.bbox_assigner, boxes, lesions, real)
        match = match.masked_fill(~usable, sampling.IGNORED)
        if self.bbox_sampler.add_gt_as_proposals:
            lesion_numbers = torch.arange(real.shape[1], device=real.device)
            match_of_lesions = torch.where(real, lesion_numbers, sampling.IGNORED)
            match = torch.cat([match_of_lesions, match], dim=1)
            boxes = torch.cat([lesions, boxes], dim=1)
        samples = sampling.sample(self.bbox_sampler, match)
        return sampling.take(boxes, samples.index), samples

    def _labels(self, truth: list[InstanceData], samples: sampling.Samples, padded: int) -> Tensor:
        """Return (B, K): the class of each sample's lesion. ``padded`` is G."""
        classes = torch.stack([F.pad(each.labels, (0, padded - len(each))) for each in truth])
        background = self.bbox_head.num_classes  # mmdet numbers it after the classes
        return torch.where(samples.positive, classes.gather(1, samples.lesion), background)


def _as_rois(boxes: Tensor) -> Tensor:
    """Turn (B, K, 4) boxes into mmdet's (B·K, 5) rows of image number, x1, y1, x2, y2."""
    images, per_image, _ = boxes.shape
    image_numbers = torch.arange(images, device=boxes.device).repeat_interleave(per_image)
    return torch.cat([image_numbers[:, None], boxes.flatten(0, 1)], dim=1)


def _deltas_of_class(deltas: Tensor, labels: Tensor) -> Tensor:
    """Pick each sample's own class from (B·K, 4·classes) deltas.

    Background takes the last class's, which get no weight. So do all labels if the head has one
    set of deltas for every class.
    """
    per_class = deltas.view(len(labels), -1, 4)
    return sampling.take_one(per_class, labels.clamp(max=per_class.shape[1] - 1))
