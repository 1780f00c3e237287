"""Data preprocessors that normalise by the training scans, and keep that in the checkpoint."""

from typing import Any

import torch
from mmdet.models import DetDataPreprocessor
from mmseg.models import SegDataPreProcessor
from torch import nn

from mmbus.errors import MmbusError
from mmbus.registry import register


class TrainingStatistics(nn.Module):
    """Makes ``mean`` and ``std`` part of the state, for ``NormalisationHook`` to fill in.

    Values in the config are kept. Without them ``fitted`` is false until training starts.
    """

    def __init__(
        self, mean: list[float] | None = None, std: list[float] | None = None, **kwargs: Any
    ) -> None:
        if std is not None and mean is None:
            raise MmbusError("Give std together with mean. Without a mean, both are fitted.")
        super().__init__(mean=mean or [0.0] * 3, std=std or [1.0] * 3, **kwargs)
        self.register_buffer("mean", self.mean.float())
        self.register_buffer("std", self.std.float())
        self.register_buffer("fitted", torch.tensor(mean is not None))

    def fit(self, mean: list[float], std: list[float]) -> None:
        self.mean.copy_(torch.tensor(mean).view_as(self.mean))
        self.std.copy_(torch.tensor(std).view_as(self.std))
        self.fitted.fill_(True)


class MemoryLayout(nn.Module):
    """With ``channels_last``, hands on the batch in that layout, which convolutions then keep."""

    def __init__(self, channels_last: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channels_last = channels_last

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        data = super().forward(data, training)
        if self.channels_last:
            data["inputs"] = data["inputs"].contiguous(memory_format=torch.channels_last)
        return data


@register("MODELS", "mmdet")
class ScanDetPreprocessor(TrainingStatistics, MemoryLayout, DetDataPreprocessor):
    """mmdet's preprocessor, with the training scans' statistics."""


@register("MODELS", "mmseg")
class ScanSegPreprocessor(TrainingStatistics, MemoryLayout, SegDataPreProcessor):
    """mmseg's preprocessor, with the training scans' statistics."""
