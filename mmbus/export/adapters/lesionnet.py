"""LesionNet. Its weights keep their names, so that an export can be read back to fine-tune."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from mmbus.export.adapters.graph import Graph, Job, graphs_of
from mmbus.export.quantise import quantise_products
from mmbus.findings import places
from mmbus.inference.backends.exported import feed
from mmbus.models.lesionnet import LesionNet
from mmbus.models.onnx_weights import describe_weights
from mmbus.models.scan_model import ScanModel
from mmbus.models.zoom_lesionnet import ZoomLesionNet

PRECISE_LAYERS = 4  # rounding hurts most in those of the first block


@graphs_of.register(LesionNet)
def _one_look(model: LesionNet, network: ScanModel) -> list[Graph]:
    return [LesionNetGraph(network)]


@graphs_of.register(ZoomLesionNet)
def _several_looks(model: ZoomLesionNet, network: ScanModel) -> list[Graph]:
    return [ZoomGraph(network)]


class LesionNetGraph(Graph):
    """Log-odds: two maps over the image, and one number."""

    name = "lesionnet"
    outputs = ("lesion", "malignancy", "presence")
    folds_constants = False

    def forward(self, image: Tensor, *planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        batches = (each[None] for each in planes)
        lesion, malignancy, presence = self.model.logits(self.normalised(image), *batches)
        return lesion[0, 0], malignancy[0, 0], presence[0]

    def finish(self, path: Path, job: Job) -> dict[str, Any]:
        weights = describe_weights(path, self.model, job.config)
        if job.int8:
            quantise_products(path, precise=PRECISE_LAYERS)
        return {"weights": weights}


class ZoomGraph(LesionNetGraph):
    """One look, at any size. ``box`` is as ``places.box_planes`` gives it."""

    inputs = ("image", "box")
    dynamic_axes: ClassVar = {"image": {0: "side", 1: "side"}, "box": {1: "side", 2: "side"}}

    def example(self, bgr: np.ndarray) -> tuple[np.ndarray, ...]:
        size = self.model.looks.quick_size
        image = places.view(feed(self.step, bgr), size)[..., None]
        return image, places.box_planes(None, size)

    def finish(self, path: Path, job: Job) -> dict[str, Any]:
        return super().finish(path, job) | {"looks": vars(self.model.looks)}
