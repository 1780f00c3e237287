"""A model of any of the three libraries, together with its test pipeline."""

from typing import Any

import numpy as np
from mmengine.dataset import Compose
from mmengine.registry import MODELS, DefaultScope
from torch import nn


class ScanModel(nn.Module):
    """Predicts on one array. It is built in its own ``scope``, and leaves the caller's alone."""

    def __init__(self, scope: str, model: dict[str, Any], pipeline: list[dict[str, Any]]) -> None:
        super().__init__()
        with DefaultScope.overwrite_default_scope(scope):
            self.model = MODELS.build(model)
            self.pipeline = Compose([{"type": "mmdet.LoadImageFromNDArray"}, *pipeline[1:]])

    @staticmethod
    def settings(cfg: Any) -> dict[str, Any]:
        """Pick the arguments from a whole config."""
        pipeline = cfg.test_dataloader.dataset.pipeline
        return {"scope": cfg.default_scope, "model": cfg.model, "pipeline": pipeline}

    def forward(self, scan: np.ndarray, request: dict[str, Any] | None = None, **given: Any) -> Any:
        """Return the library's data sample for an (H, W, 3) scan in BGR order.

        The pipeline gets what is ``given``, and the model finds ``request`` in the sample.
        """
        packed = self.pipeline({"img": scan, **given})
        packed["data_samples"].set_metainfo(request or {})
        return self.model.test_step({key: [value] for key, value in packed.items()})[0]
