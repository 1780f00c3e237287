"""RoIAlign over a whole pyramid as one weighted gather.

R is RoIs, S bins along a side, and C channels. A tap is a row or column of pixels that a bin
reads, with its weight, and a bin has T of them along each side.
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
        """Pool (R, 5) RoIs, as image number, x1, y1, x2, y2, to (R, C, S, S) features."""
        layer, rois = self.roi_layers[0], rois.float()
        bins_down, bins_across = layer.output_size
        level = self.map_roi_levels(rois, len(feats))
        if roi_scale_factor is not None:
            rois = self.roi_rescale(rois, roi_scale_factor)
        # One row of C values for each pixel, ordered by level, image, row and column.
        pixels = torch.cat([feat.permute(0, 2, 3, 1).flatten(0, 2) for feat in feats]).float()
        level_start, height, width, stride = self._level_table(feats)[level].unbind(dim=1)

        # In its level's pixels. Aligned RoIAlign puts a pixel's value at its centre.
        x1, y1, x2, y2 = (rois[:, 1:] / stride[:, None] - 0.5).unbind(dim=1)
        rows, row_weights = _taps(y1, y2, height, bins_down, layer.sampling_ratio)
        columns, column_weights = _taps(x1, x2, width, bins_across, layer.sampling_ratio)

        image_start = level_start + rois[:, 0].long() * height * width
        row_starts = image_start[:, None, None] + rows * width[:, None, None]
        # Pair each row with each column: (R, S, S, T, T).
        index = row_starts[:, :, None, :, None] + columns[:, None, :, None, :]
        weights = row_weights[:, :, None, :, None] * column_weights[:, None, :, None, :]
        bins = F.embedding_bag(
            _one_row_per_bin(index),
            pixels,
            mode="sum",
            per_sample_weights=_one_row_per_bin(weights),
        )
        return bins.view(len(rois), bins_down, bins_across, self.out_channels).permute(0, 3, 1, 2)

    def _level_table(self, feats: Sequence[Tensor]) -> Tensor:
        """Return a row for each level: its first pixel's number, its height, width and stride."""
        table, start = [], 0
        for feat, stride in zip(feats, self.featmap_strides, strict=False):
            images, _, height, width = feat.shape
            table.append([start, height, width, stride])
            start += images * height * width
        return feats[0].new_tensor(table, dtype=torch.long)


def _taps(low: Tensor, high: Tensor, size: Tensor, bins: int, ratio: int) -> tuple[Tensor, Tensor]:
    """Return the (R, S, T) positions and weights of the taps along one axis.

    Each RoI runs from ``low`` to ``high``, on a level of ``size`` pixels. A bin is the mean of
    ``ratio`` evenly spaced points, and a point is interpolated between two pixels: T = 2·ratio.
    """
    steps = (torch.arange(bins * ratio, device=low.device) + 0.5) / (bins * ratio)
    points = low[:, None] + (high - low)[:, None] * steps
    last = (size - 1)[:, None]
    # RoIAlign reads zero more than a pixel beyond the edge, and the edge's value nearer to it.
    inside = (points >= -1) & (points <= last + 1)
    points = points.nan_to_num().clamp(min=0).minimum(last)

    before = points.long()
    after = (before + 1).minimum(last)
    weight_of_after = points - before
    positions = torch.stack([before, after], dim=2)
    weights = torch.stack([1 - weight_of_after, weight_of_after], dim=2) * inside[..., None] / ratio
    return positions.view(-1, bins, 2 * ratio), weights.view(-1, bins, 2 * ratio)


def _one_row_per_bin(taps: Tensor) -> Tensor:
    """Reshape (R, S, S, T, T) to (R·S·S, T·T)."""
    return taps.flatten(3).flatten(0, 2)
