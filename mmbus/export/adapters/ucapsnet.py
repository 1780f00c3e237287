"""UCapsNet's two stages, and any of mmseg's segmenters alone."""

from pathlib import Path
from typing import Any

import torch
from mmseg.models import EncoderDecoder
from torch import Tensor
from torch.nn import functional as F

from mmbus.errors import MmbusError
from mmbus.export.adapters.graph import Graph, Job, graphs_of
from mmbus.export.quantise import fold_constants, quantise_convolutions
from mmbus.inference.backends.exported import feed
from mmbus.models.heads.capsule import CapsuleHead
from mmbus.models.heads.routing import EPSILON
from mmbus.models.scan_model import ScanModel
from mmbus.models.ucapsnet import UCapsNet


@graphs_of.register(UCapsNet)
def _both_stages(model: UCapsNet, network: ScanModel) -> list[Graph]:
    return [SegmenterGraph(model.segmenter), ClassifierGraph(model.classifier)]


@graphs_of.register(EncoderDecoder)
def _segmenter(model: EncoderDecoder, network: ScanModel) -> list[Graph]:
    return [SegmenterGraph(network)]


class SegmenterGraph(Graph):
    """A map of log-odds, above 0 on the lesion."""

    name = "segmenter"
    outputs = ("lesion",)

    def forward(self, image: Tensor) -> Tensor:
        logits = self.model(self.normalised(image))
        logits = F.interpolate(logits, image.shape[:2], mode="bilinear")[0]
        if self.model.out_channels > 1:
            return logits[1] - logits[0]
        return logits[0] - float(torch.tensor(self.model.decode_head.threshold).logit())

    def finish(self, path: Path, job: Job) -> dict[str, Any]:
        fold_constants(path)
        if job.int8:
            if not (scans := job.training_scans()):
                raise MmbusError(
                    "--int8 calibrates on the training scans. Name their data set with --data."
                )
            quantise_convolutions(path, [feed(self.step, scan) for scan in scans])
        return {}


class ClassifierGraph(Graph):
    """The log-odds of malignancy. It is small, and stays in float32."""

    name = "classifier"
    outputs = ("malignancy",)

    def forward(self, image: Tensor) -> Tensor:
        scores = self.model.head(self.model.extract_feat(self.normalised(image)))[0]
        if isinstance(self.model.head, CapsuleHead):
            scores = (scores + EPSILON).log()
        return scores[1] - scores[0]
