"""A checkpoint of any model family, run on PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.device import get_device

import mmbus.plugin  # noqa: F401
from mmbus.data.training_scans import TrainingScans
from mmbus.engine.provenance import provenance
from mmbus.engine.runs import find_checkpoint
from mmbus.engine.settings import import_modules
from mmbus.errors import MmbusError
from mmbus.findings.evidence import Evidence
from mmbus.findings.samples import to_evidence
from mmbus.models.scan_model import ScanModel
from mmbus.models.weights import read_checkpoint


class CheckpointModel:
    """Needs the checkpoint and any modules of the user's, but no config file or data set."""

    def __init__(self, run: str | Path, device: str | None = None) -> None:
        self.path = find_checkpoint(run)
        checkpoint = read_checkpoint(self.path)
        self.provenance = provenance(checkpoint)
        if not self.provenance:
            raise MmbusError(f"{self.path} was not trained with mmbus, so it has no config.")
        self.threshold = checkpoint["meta"].get("threshold")
        self.trained_on = TrainingScans.read(self.provenance)
        self.config = ConfigDict(self.provenance["config"])
        import_modules(self.config)
        self.network = ScanModel(**ScanModel.settings(self.config))
        self.network.model.load_state_dict(checkpoint["state_dict"])
        self.network.model.to(device or get_device())
        self.network.eval()
        self.takes_boxes = hasattr(self.network.model, "looks")

    def __call__(
        self, bgr: np.ndarray, box: Sequence[float] | None = None, quick: bool = False
    ) -> Evidence:
        with torch.no_grad():
            return to_evidence(self.network(bgr, {"box": box, "quick": quick}).to_dict())
