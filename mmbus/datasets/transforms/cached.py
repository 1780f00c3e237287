"""Decode a small data set once."""

import copy
from typing import Any

from mmcv.transforms import BaseTransform
from mmengine.dataset import Compose

from mmbus.registry import register


@register("TRANSFORMS")
class Cached(BaseTransform):
    """Runs ``transforms`` once per scan and process. They must not be random.

    Only the first ``max_scans`` are kept, so memory stays bounded on a large data set.
    """

    def __init__(self, transforms: list[dict[str, Any]], max_scans: int = 2000) -> None:
        self.transforms = Compose(transforms)
        self.max_scans = max_scans
        self.kept: dict[str, dict[str, Any]] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        key = results["img_path"]
        if key not in self.kept:
            if len(self.kept) >= self.max_scans:
                return self.transforms(results)
            self.kept[key] = self.transforms(results)
        return {name: copy.copy(value) for name, value in self.kept[key].items()}
