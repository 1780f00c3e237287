"""What a model family defines in order to be exported."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import singledispatch
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from mmbus.errors import MmbusError
from mmbus.export.quantise import fold_constants
from mmbus.inference.backends.exported import INTERPOLATIONS, feed
from mmbus.models.scan_model import ScanModel

_STEP_KEYS = {
    "Resize": ("scale", "keep_ratio", "interpolation"),
    "GreySquare": ("size",),
    "LesionInput": ("kind", "size", "margin"),
}


@dataclass(frozen=True)
class Job:
    """An export under way. ``training_scans`` reads some of the run's, in BGR order."""

    int8: bool
    config: Any
    training_scans: Callable[[], list[np.ndarray]]


class Graph(nn.Module):
    """One network as it is traced. ``forward`` takes a resized uint8 (H, W, C) image, in BGR order.

    ``name`` is its file's, and tells ``ExportedModel`` how to read what ``outputs`` names.
    """

    name: str
    inputs: tuple[str, ...] = ("image",)
    outputs: tuple[str, ...]
    dynamic_axes: ClassVar[dict[str, dict[int, str]] | None] = None
    takes_any_shape = False
    folds_constants = True

    def __init__(self, network: ScanModel) -> None:
        super().__init__()
        self.model = network.model
        self.step = self._resizing_step(network)

    def example(self, bgr: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the ``inputs`` to trace with."""
        return (feed(self.step, bgr, np.ones(bgr.shape[:2], bool)),)

    def limit_proposals(self, count: int) -> None:
        raise MmbusError("--proposals is for detectors.")

    def finish(self, path: Path, job: Job) -> dict[str, Any]:
        """Rewrite the traced file, in int8 if asked. Return what ``model.json`` gains."""
        fold_constants(path)
        return {}

    def normalised(self, image: Tensor) -> Tensor:
        settings = self.model.data_preprocessor
        pixels = image.float().permute(2, 0, 1)[None]
        flags = ("_channel_conversion", "channel_conversion", "to_rgb")
        if any(getattr(settings, flag, False) for flag in flags):
            pixels = pixels[:, [2, 1, 0]]
        return (pixels - settings.mean) / settings.std if hasattr(settings, "mean") else pixels

    def _resizing_step(self, network: ScanModel) -> dict[str, Any]:
        """Describe the one step of the test pipeline that changes the image."""
        steps = {type(step).__name__: step for step in network.pipeline.transforms}
        kinds = [kind for kind in steps if not kind.startswith(("Load", "Pack"))]
        if len(kinds) == 1 and kinds[0] in _STEP_KEYS:
            kind = kinds[0]
            step = {"type": kind} | {key: getattr(steps[kind], key) for key in _STEP_KEYS[kind]}
            shape_fits = self.takes_any_shape or not step.get("keep_ratio")
            if shape_fits and step.get("interpolation", "area") in INTERPOLATIONS:
                return step
        raise MmbusError(
            f"The test pipeline has {', '.join(kinds)}. An export takes one bilinear or area "
            "resize, which only for a detector may keep the scan's proportions."
        )


@singledispatch
def graphs_of(model: nn.Module, network: ScanModel) -> list[Graph]:
    """Return the graphs of ``model``, which is ``network.model``. Its class picks the adapter."""
    raise MmbusError(
        f"A {type(model).__name__} cannot be exported. LesionNet, Faster R-CNN on a pyramid, a "
        "segmenter and a whole UCapsNet can."
    )
