"""A checkpoint of any model family as a function from scans to predictions."""

from pathlib import Path

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.device import get_device
from mmengine.utils import import_modules_from_strings

import mmbus.plugin  # noqa: F401
from mmbus.engine.provenance import provenance
from mmbus.engine.runs import find_checkpoint
from mmbus.errors import MmbusError
from mmbus.evaluation.predictions import Prediction
from mmbus.evaluation.samples import to_prediction
from mmbus.io.images import read_scan, to_rgb
from mmbus.models.scan_model import ScanModel
from mmbus.models.weights import read_checkpoint


class Predictor:
    """Needs only the checkpoint: no config file, data set or network."""

    def __init__(self, run: str | Path) -> None:
        self.path = find_checkpoint(run)
        checkpoint = read_checkpoint(self.path)
        self.provenance = provenance(checkpoint)
        if not self.provenance:
            raise MmbusError(f"{self.path} was not trained with mmbus, so it has no config.")
        self.threshold = checkpoint["meta"].get("threshold")
        cfg = ConfigDict(self.provenance["config"])
        import_modules_from_strings(**cfg.get("custom_imports", {"imports": []}))
        self.network = ScanModel(**ScanModel.settings(cfg))
        self.network.model.load_state_dict(checkpoint["state_dict"])
        self.network.model.to(get_device())
        self.network.eval()

    @torch.no_grad()
    def __call__(self, scan: str | Path | np.ndarray) -> Prediction:
        """Predict on an image file, or on a uint8 array that is (H, W), or (H, W, 3) in RGB."""
        pixels = scan if isinstance(scan, np.ndarray) else read_scan(Path(scan))
        if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
            raise MmbusError(
                f"A scan must be uint8 and (H, W) or (H, W, 3), not {pixels.dtype} {pixels.shape}."
            )
        bgr = np.ascontiguousarray(to_rgb(pixels)[..., ::-1])
        return to_prediction(self.network(bgr).to_dict(), self.threshold)
