"""mmdet's max-IoU assignment and random sampling, for a whole batch at fixed shapes.

B is images, N candidate boxes, G lesions (padded to the batch's most), and K samples.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.models.task_modules import BboxOverlaps2D, MaxIoUAssigner, RandomSampler
from mmdet.structures.bbox import bbox_overlaps, get_box_tensor
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from mmbus.errors import MmbusError

IGNORED, BACKGROUND = -2, -1


class Samples(NamedTuple):
    """Each (B, K). ``used`` is false in slots that an image had too few candidates to fill."""

    index: Tensor
    lesion: Tensor
    positive: Tensor
    used: Tensor


def require_plain(head: Any, assigner: Any, sampler: Any, stock: str, plain: bool) -> None:
    """Refuse settings that only the stock head implements, rather than ignore them."""
    if not (
        plain
        and type(assigner) is MaxIoUAssigner
        and type(sampler) is RandomSampler
        and isinstance(assigner.neg_iou_thr, float)
        and type(assigner.iou_calculator) is BboxOverlaps2D
        and assigner.perm_repeat_gt_cfg is None
        and assigner.gt_max_assign_all
        and assigner.ignore_iof_thr <= 0
        and sampler.neg_pos_ub < 0
        and head.train_cfg["pos_weight"] <= 0
    ):
        raise MmbusError(f"{type(head).__name__} lacks one of these settings. Use type={stock!r}.")


def pad_boxes(boxes: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """Stack each image's boxes as (B, G, 4), with G ≥ 1. Also return which are real."""
    tensors = [get_box_tensor(each) for each in boxes]
    tensors.append(tensors[0].new_zeros(1, 4))
    real = [torch.ones_like(each[:, 0], dtype=torch.bool) for each in tensors]
    return pad_sequence(tensors, batch_first=True)[:-1], pad_sequence(real, batch_first=True)[:-1]


def assign(assigner: MaxIoUAssigner, boxes: Tensor, lesions: Tensor, real: Tensor) -> Tensor:
    """Return (B, N): each box's lesion, or BACKGROUND, or IGNORED."""
    overlaps = bbox_overlaps(lesions, boxes)
    best, match = overlaps.max(1)
    unmatched = torch.where(best < assigner.neg_iou_thr, BACKGROUND, IGNORED)
    match = torch.where(
        (best >= assigner.pos_iou_thr) & real.any(1, keepdim=True), match, unmatched
    )
    if assigner.match_low_quality:
        top = overlaps.amax(2, keepdim=True)
        claims = (overlaps == top) & (top >= assigner.min_pos_iou) & real[..., None]
        numbers = torch.arange(lesions.shape[1], device=boxes.device)[:, None]
        claimant = torch.where(claims, numbers, IGNORED).amax(1)
        match = torch.where(claimant >= 0, claimant, match)
    return match


def sample(sampler: RandomSampler, match: Tensor) -> Samples:
    """Draw positives up to their quota, and fill the rest with background."""
    count = min(sampler.num, match.shape[1])
    quota = min(int(sampler.num * sampler.pos_fraction), count)
    lots = draw_lots(match)
    drawn = lots.masked_fill(match < 0, -1).topk(quota)
    priority = lots.masked_fill(match != BACKGROUND, -1)
    priority.scatter_reduce_(1, drawn.indices, torch.where(drawn.values >= 0, 2.0, -1.0), "amax")
    rank, index = priority.topk(count)
    return Samples(index, match.gather(1, index).clamp(min=0), rank > 1, rank >= 0)


def draw_lots(match: Tensor) -> Tensor:
    """Give each candidate a number in [0, 1). The highest are drawn."""
    return torch.rand(match.shape, device=match.device)


def box_targets(coder: Any, boxes: Tensor, lesions: Tensor, samples: Samples) -> Tensor:
    """Encode (B, K, 4) sampled boxes against their lesions, as (B·K, 4), zero for background."""
    targets = coder.encode(boxes.flatten(0, 1), take(lesions, samples.lesion).flatten(0, 1))
    return torch.where(samples.positive.view(-1, 1), targets, 0)


def take(rows: Tensor, index: Tensor) -> Tensor:
    """Pick (B, K) of each image's (B, N, D) rows."""
    return rows.gather(1, index[..., None].expand(-1, -1, rows.shape[2]))
