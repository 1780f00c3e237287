"""Pretrained weights that load whole or stop the run."""

import logging
import pickle
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors.torch
from mmengine.logging import print_log
from mmengine.registry import WEIGHT_INITIALIZERS
from mmengine.runner import CheckpointLoader
from torch import Tensor, nn

from mmbus.errors import MmbusError

HUB = "hf://"
Weights = dict[str, Tensor]


class WeightsError(MmbusError):
    """Pretrained weights that can't be had or don't fit ``module``."""

    def __init__(self, message: str, module: nn.Module) -> None:
        super().__init__(message)
        self.module = module


@WEIGHT_INITIALIZERS.register_module()
class StrictPretrained:
    """An ``init_cfg`` that fills every tensor of a module. MMEngine's own only warns.

    ``checkpoint`` is a local file, a URL, or ``hf://OWNER/MODEL`` on the Hugging Face hub.
    A module whose names differ from the file's defines ``adapt_weights(weights)``.
    """

    def __init__(self, checkpoint: str) -> None:
        self.checkpoint = checkpoint

    def __call__(self, module: nn.Module) -> None:
        try:
            weights = read_weights(self.checkpoint)
        except Exception as error:  # each HTTP client and file format has its own errors
            reason = str(error).strip().partition("\n")[0]
            reason = reason.removeprefix(f"Cannot read {self.checkpoint}: ")
            message = f"Cannot get the pretrained weights {self.checkpoint}: {reason}"
            raise WeightsError(message, module) from error
        if hasattr(module, "adapt_weights"):
            weights = module.adapt_weights(weights)
        if misfits := unfilled(module, weights):
            message = (
                f"The weights in {self.checkpoint} don't fit {type(module).__name__}: "
                f"{len(misfits)} tensors are missing or of another shape, such as {misfits[0]}."
            )
            raise WeightsError(message, module)
        module.load_state_dict(weights, strict=False)
        print_log(f"{type(module).__name__} starts from {self.checkpoint}", "current")


def unfilled(module: nn.Module, weights: Weights, prefix: str = "") -> list[str]:
    """Name the module's tensors that ``weights`` lacks, or has in another shape."""
    return [
        name
        for name, tensor in module.state_dict(prefix=prefix).items()
        if not name.endswith("num_batches_tracked")
        and (name not in weights or weights[name].shape != tensor.shape)
    ]


def read_weights(source: str) -> Weights:
    """Read the tensors of a file, a URL or a model on the hub."""
    if source.startswith(HUB):
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        source = huggingface_hub.hf_hub_download(source.removeprefix(HUB), "model.safetensors")
    if source.endswith(".safetensors"):
        return safetensors.torch.load_file(Path(source).expanduser())
    content = read_checkpoint(source)
    return content.get("state_dict", content.get("model", content))


def read_checkpoint(source: str | Path) -> dict[str, Any]:
    """Read a PyTorch file or URL, through torch's restricted unpickler where it has one."""
    try:
        return CheckpointLoader.load_checkpoint(str(source), "cpu", logger="silent")
    except (OSError, RuntimeError, EOFError, LookupError, pickle.UnpicklingError) as error:
        if isinstance(error, pickle.UnpicklingError):
            reason = "it is not a checkpoint, or it holds objects that are unsafe to load"
        else:
            reason = str(error).partition("\n")[0] or "it is empty or cut short"
        raise MmbusError(f"Cannot read {source}: {reason}") from error
