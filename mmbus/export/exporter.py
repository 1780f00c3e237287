"""``mmbus export``: trace a checkpoint's networks, and keep them only if they agree with it."""

import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mmbus.data.crops import shown_files
from mmbus.data.dataset import Dataset, is_dataset
from mmbus.data.phantoms import phantom
from mmbus.export.adapters import Graph, Job, graphs_of
from mmbus.export.agreement import check_agreement
from mmbus.findings.decoding import decide
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.inference.backends.exported import RECIPE, ExportedModel
from mmbus.io.files import write_json
from mmbus.io.images import read_scan, to_bgr
from mmbus.io.output_kinds import EXPORT
from mmbus.io.outputs import OutputFolder

CALIBRATION_SCANS, CHECK_SCANS = 48, 8


@dataclass(frozen=True)
class ExportFlags:
    """The flags of ``mmbus export``."""

    int8: bool = False
    proposals: int | None = None
    data: str | Path | None = None
    overwrite: bool = False


def export(run: str | Path, out: Path, flags: ExportFlags) -> float:
    """Write the export, and return its disagreement with the checkpoint."""
    target = OutputFolder(out, EXPORT, flags.overwrite)
    model = CheckpointModel(run, "cpu")
    graphs = graphs_of(model.network.model, model.network)
    if flags.proposals is not None:
        graphs[0].limit_proposals(flags.proposals)
    job = Job(flags.int8, model.config, partial(_scans, model, flags, "train", CALIBRATION_SCANS))
    steps = {graph.name: graph.step for graph in graphs}
    recipe = {"networks": steps, "threshold": model.threshold, "int8": flags.int8}
    rng = np.random.default_rng(0)
    phantoms = [to_bgr(phantom(label, rng)[0]) for label in ("benign", "malignant", "normal")]

    with target.writing() as draft:
        for graph in graphs:
            path = draft / f"{graph.name}.onnx"
            _trace(graph, phantoms[0], path)
            recipe |= graph.finish(path, job)
        write_json(draft / RECIPE, recipe | model.trained_on.stored())
        scans = [*_scans(model, flags, "val", CHECK_SCANS), *phantoms, 0 * phantoms[0][:150]]
        exported = ExportedModel(draft)
        pairs = [(decide(model(scan)), decide(exported(scan))) for scan in scans]
        return check_agreement(pairs, flags.int8)


def _scans(model: CheckpointModel, flags: ExportFlags, part: str, count: int) -> list[np.ndarray]:
    """Return scans spread over a part of the run's fold, or none if its data set is gone."""
    root = flags.data or model.provenance["data"] or ""
    if not flags.data and not is_dataset(Path(root)):
        return []
    records = Dataset(root).part(model.provenance["fold"] or 0, part)
    picks = np.unique(np.linspace(0, len(records) - 1, count).astype(int))
    return [to_bgr(read_scan(shown_files(records[i])[0])) for i in picks]


def _trace(graph: Graph, scan: np.ndarray, path: Path) -> None:
    newer = {"dynamo": False} if torch.__version__ >= (2, 5) else {}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the agreement check tests what the tracer warns of
        torch.onnx.export(
            graph.eval(),
            tuple(map(torch.from_numpy, graph.example(scan))),
            str(path),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            dynamic_axes=graph.dynamic_axes,
            opset_version=17,
            do_constant_folding=graph.folds_constants,
            **newer,
        )
