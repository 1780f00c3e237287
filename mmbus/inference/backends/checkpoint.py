"""A checkpoint of any model family, run on PyTorch."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.device import get_device
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

import mmbus.plugin  # noqa: F401
from mmbus.compat.allocator import keep_freed_memory
from mmbus.data.training_scans import TrainingScans
from mmbus.engine.provenance import provenance
from mmbus.engine.runs import find_checkpoint
from mmbus.engine.settings import import_modules
from mmbus.errors import MmbusError
from mmbus.findings.evidence import Evidence
from mmbus.findings.samples import to_evidence
from mmbus.models.scan_model import ScanModel
from mmbus.models.weights import Weights, read_checkpoint

Done = TypeVar("Done")
_RANDOM_FILLS = (nn.init.kaiming_uniform_, nn.init.uniform_, Tensor.uniform_, Tensor.normal_)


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
        device = device or get_device()
        self.network = _on_network_thread(self._build, checkpoint["state_dict"], device)
        self.takes_boxes = hasattr(self.network.model, "looks")
        if device == "cpu":
            keep_freed_memory()

    def __call__(
        self, bgr: np.ndarray, box: Sequence[float] | None = None, quick: bool = False
    ) -> Evidence:
        return _on_network_thread(self._run, bgr, {"box": box, "quick": quick})

    def _build(self, weights: Weights, device: str) -> ScanModel:
        with _NoRandomWeights():
            network = ScanModel(**ScanModel.settings(self.config))
        network.model.load_state_dict(weights, assign=True)
        network.model.to(device)
        _match_layout_of_inputs(network)
        return network.float().eval()

    def _run(self, bgr: np.ndarray, request: dict[str, Any]) -> Evidence:
        with torch.no_grad():
            return to_evidence(self.network(bgr, request).to_dict())


def _on_network_thread(work: Callable[..., Done], *args: Any) -> Done:
    """torch sets up threads, kernels and memory anew for each thread that calls it, so one does."""
    return _network_thread(os.getpid()).submit(work, *args).result()


@cache
def _network_thread(process: int) -> ThreadPoolExecutor:
    """A forked ``process`` inherits no threads, and gets its own."""
    return ThreadPoolExecutor(1)


class _NoRandomWeights(TorchFunctionMode):
    """Skips drawing the weights that the checkpoint will replace, which can take a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _RANDOM_FILLS:
            target = args[0] if args else kwargs["tensor"]
            if isinstance(target, nn.Parameter):
                return target
        return func(*args, **kwargs or {})


def _match_layout_of_inputs(network: nn.Module) -> None:
    """A convolution on channels-last images would otherwise copy its weights at every call."""
    for module in network.modules():
        if getattr(getattr(module, "data_preprocessor", None), "channels_last", False):
            module.to(memory_format=torch.channels_last)
