"""mmdet's max-IoU assignment and random sampling, for a whole batch at fixed shapes.

B is images, N candidate boxes, G lesions (padded to the batch's most), and K samples. Boxes are
(x1, y1, x2, y2). No shape depends on a tensor's values, so the host never waits for the GPU.

A ``match`` is (B, N), and says what each candidate is to learn:

- 0 or more: it is a positive, for the lesion of that number.
- ``BACKGROUND``: it is a negative.
- ``IGNORED``: nothing. It is padding, or its IoU lies between the assigner's two thresholds.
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

# Sampling takes the candidates of highest priority. A negative's is its lot, in [0, 1).
_ALWAYS = 2.0  # above every lot: a positive within the quota
_NEVER = -1.0  # below every lot: it only fills a slot that would be empty


class Samples(NamedTuple):
    """The candidates that a loss is computed on. Each field is (B, K)."""

    index: Tensor  # the candidate's number
    lesion: Tensor  # the number of a positive's lesion
    positive: Tensor
    used: Tensor  # false in slots that an image had too few candidates to fill


def require_plain(head: Any, assigner: Any, sampler: Any, stock: str, plain: bool) -> None:
    """Refuse settings that only the ``stock`` head implements, rather than ignore them.

    ``plain`` says whether the head's own settings are supported.
    """
    supported = (
        plain
        and _is_plain_assigner(assigner)
        and _is_plain_sampler(sampler)
        and head.train_cfg["pos_weight"] <= 0
    )
    if not supported:
        raise MmbusError(f"{type(head).__name__} lacks one of these settings. Use type={stock!r}.")


def _is_plain_assigner(assigner: Any) -> bool:
    return (
        type(assigner) is MaxIoUAssigner
        and isinstance(assigner.neg_iou_thr, float)
        and type(assigner.iou_calculator) is BboxOverlaps2D
        and assigner.perm_repeat_gt_cfg is None
        and assigner.gt_max_assign_all
        and assigner.ignore_iof_thr <= 0
    )


def _is_plain_sampler(sampler: Any) -> bool:
    return type(sampler) is RandomSampler and sampler.neg_pos_ub < 0


def pad_boxes(boxes: Sequence[Any]) -> tuple[Tensor, Tensor]:
    """Stack each image's boxes as (B, G, 4). Also return (B, G): which are real, not padding."""
    tensors = [get_box_tensor(each) for each in boxes]
    # An extra image with one box, dropped below, makes G ≥ 1 for a batch of normal scans too.
    tensors.append(tensors[0].new_zeros(1, 4))
    real = [torch.ones_like(each[:, 0], dtype=torch.bool) for each in tensors]
    return pad_sequence(tensors, batch_first=True)[:-1], pad_sequence(real, batch_first=True)[:-1]


def assign(assigner: MaxIoUAssigner, boxes: Tensor, lesions: Tensor, real: Tensor) -> Tensor:
    """Match (B, N, 4) candidate boxes with (B, G, 4) lesions, of which ``real`` ones count."""
    ious = bbox_overlaps(lesions, boxes)  # (B, G, N)
    best_iou, best_lesion = ious.max(dim=1)
    has_lesions = real.any(dim=1, keepdim=True)
    is_positive = (best_iou >= assigner.pos_iou_thr) & has_lesions
    otherwise = torch.where(best_iou < assigner.neg_iou_thr, BACKGROUND, IGNORED)
    match = torch.where(is_positive, best_lesion, otherwise)
    if assigner.match_low_quality:
        match = _add_best_boxes(match, ious, real, assigner.min_pos_iou)
    return match


def _add_best_boxes(match: Tensor, ious: Tensor, real: Tensor, min_iou: float) -> Tensor:
    """Let each lesion claim the boxes that overlap it most, so that a small one has positives too.

    As in mmdet, a box that several lesions claim goes to the last of them.
    """
    top_iou = ious.amax(dim=2, keepdim=True)
    claims = (ious == top_iou) & (top_iou >= min_iou) & real[..., None]
    lesion_numbers = torch.arange(ious.shape[1], device=ious.device)[:, None]
    claimant = torch.where(claims, lesion_numbers, IGNORED).amax(dim=1)
    return torch.where(claimant >= 0, claimant, match)


def sample(sampler: RandomSampler, match: Tensor) -> Samples:
    """Draw positives at random up to their quota, and fill the other slots with negatives."""
    slots = min(sampler.num, match.shape[1])
    quota = min(int(sampler.num * sampler.pos_fraction), slots)
    lots = draw_lots(match)

    # With fewer positives than the quota, the last of these are no positives and stay as they are.
    drawn = lots.masked_fill(match < 0, _NEVER).topk(quota)
    raised_to = torch.where(drawn.values > _NEVER, _ALWAYS, _NEVER)
    priorities = lots.masked_fill(match != BACKGROUND, _NEVER)
    priorities.scatter_reduce_(1, drawn.indices, raised_to, "amax")

    priority, index = priorities.topk(slots)
    return Samples(
        index=index,
        lesion=match.gather(1, index).clamp(min=0),
        positive=priority == _ALWAYS,
        used=priority > _NEVER,
    )


def draw_lots(match: Tensor) -> Tensor:
    """Give each candidate a random number in [0, 1). The highest are drawn."""
    return torch.rand(match.shape, device=match.device)


def box_targets(coder: Any, boxes: Tensor, lesions: Tensor, samples: Samples) -> Tensor:
    """Encode (B, K, 4) sampled boxes against their lesions, as (B·K, 4), zero for background."""
    matched = take(lesions, samples.lesion)
    targets = coder.encode(boxes.flatten(0, 1), matched.flatten(0, 1))
    return torch.where(samples.positive.view(-1, 1), targets, 0)


def take(rows: Tensor, index: Tensor) -> Tensor:
    """Pick (B, K) of each image's (B, N, D) rows, as (B, K, D)."""
    return rows.gather(1, index[..., None].expand(-1, -1, rows.shape[2]))


def take_one(rows: Tensor, index: Tensor) -> Tensor:
    """Pick one of each sample's (K, N, D) rows by a (K,) index, as (K, D)."""
    return take(rows, index[:, None])[:, 0]
