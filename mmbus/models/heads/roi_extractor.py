"""RoIAlign over a whole pyramid as one weighted gather.

R is RoIs, S bins along a side, T taps of a bin along that side, and C channels.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models import SingleRoIExtractor
from torch import Tensor
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.registry import register


@register("MODELS", "mmdet")
class GatherRoIExtractor(SingleRoIExtractor):
    """``SingleRoIExtractor``'s result for aligned, averaging RoIAlign at a fixed sampling ratio.

    Each bin is a weighted sum of a fixed number of pixels, which is what ``embedding_bag``
    computes: for all levels in one call, and with a fast backward pass.
    """

    def __init__(self, roi_layer: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        super().__init__(roi_layer, *args, **kwargs)
        layer = self.roi_layers[0]
        if not (
            roi_layer["type"] == "RoIAlign"
            and layer.sampling_ratio > 0
            and layer.aligned
            and layer.pool_mode == "avg"
        ):
            raise MmbusError(
                "GatherRoIExtractor needs aligned, averaging RoIAlign with sampling_ratio > 0. "
                "Use type='SingleRoIExtractor'."
            )

    def forward(
        self, feats: Sequence[Tensor], rois: Tensor, roi_scale_factor: float | None = None
    ) -> Tensor:
        layer, rois = self.roi_layers[0], rois.float()
        level = self.map_roi_levels(rois, len(feats))
        if roi_scale_factor is not None:
            rois = self.roi_rescale(rois, roi_scale_factor)
        pixels = torch.cat([feat.permute(0, 2, 3, 1).flatten(0, 2) for feat in feats]).float()

        table, first_row = [], 0
        for feat, stride in zip(feats, self.featmap_strides, strict=False):
            table.append([first_row, *feat.shape[2:], stride])
            first_row += feat.numel() // feat.shape[1]
        start, height, width, strides = rois.new_tensor(table, dtype=torch.long)[level].unbind(1)
        x1, y1, x2, y2 = (rois[:, 1:] / strides[:, None] - 0.5).unbind(1)
        rows, row_weights = _taps(y1, y2, height, layer.output_size[0], layer.sampling_ratio)
        columns, column_weights = _taps(x1, x2, width, layer.output_size[1], layer.sampling_ratio)

        origin = start + rois[:, 0].long() * height * width
        rows = origin[:, None, None] + rows * width[:, None, None]
        index = rows[:, :, None, :, None] + columns[:, None, :, None, :]
        weights = row_weights[:, :, None, :, None] * column_weights[:, None, :, None, :]
        index, weights = (each.flatten(3).flatten(0, 2) for each in (index, weights))
        bins = F.embedding_bag(index, pixels, mode="sum", per_sample_weights=weights)
        return bins.view(len(rois), *layer.output_size, self.out_channels).permute(0, 3, 1, 2)


def _taps(low: Tensor, high: Tensor, size: Tensor, bins: int, ratio: int) -> tuple[Tensor, Tensor]:
    """Return the (R, S, T) pixels and weights that interpolate and average each bin of an axis."""
    steps = (torch.arange(bins * ratio, device=low.device) + 0.5) / (bins * ratio)
    points = low[:, None] + (high - low)[:, None] * steps
    last = (size - 1)[:, None]
    inside = (points >= -1) & (points <= last + 1)
    points = points.nan_to_num().clamp(min=0).minimum(last)
    before = points.long()
    share = points - before
    index = torch.stack([before, (before + 1).minimum(last)], 2)
    weights = torch.stack([1 - share, share], 2) * inside[..., None] / ratio
    return index.view(-1, bins, 2 * ratio), weights.view(-1, bins, 2 * ratio)
