"""``mmbus export``: trace a checkpoint's networks, and keep them only if they agree with it."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mmbus.data.dataset import Dataset, is_dataset
from mmbus.data.phantoms import phantom
from mmbus.errors import MmbusError
from mmbus.export import graphs
from mmbus.export.agreement import check_agreement
from mmbus.export.quantise import fold_constants, quantise_convolutions, quantise_products
from mmbus.findings.decoding import decide
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.inference.backends.exported import INTERPOLATIONS, RECIPE, ExportedModel, feed
from mmbus.io.files import write_json
from mmbus.io.images import read_scan, to_bgr
from mmbus.io.output_kinds import EXPORT
from mmbus.io.outputs import OutputFolder
from mmbus.models.onnx_weights import describe_weights
from mmbus.models.scan_model import ScanModel

CALIBRATION_SCANS, CHECK_SCANS = 48, 8
GRAPHS = {
    "lesionnet": graphs.LesionNetGraph,
    "detector": graphs.DetectorGraph,
    "segmenter": graphs.SegmenterGraph,
    "classifier": graphs.ClassifierGraph,
}
_ROLES = {"LesionNet": "lesionnet", "FasterRCNN": "detector", "EncoderDecoder": "segmenter"}
_STEP_KEYS = {
    "Resize": ("scale", "keep_ratio", "interpolation"),
    "GreySquare": ("size",),
    "LesionInput": ("kind", "size", "margin"),
}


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
    networks = _networks(model)
    steps = {name: _step(network) for name, network in networks.items()}
    recipe = {"networks": steps, "threshold": model.threshold, "int8": flags.int8}
    if "detector" in networks:
        recipe["detections"] = _limit_detector(networks["detector"].model, flags.proposals)
    elif flags.proposals is not None:
        raise MmbusError("--proposals is for detectors.")
    calibrate = flags.int8 and "segmenter" in networks
    training = _scans(model, flags, "train", CALIBRATION_SCANS) if calibrate else []
    if calibrate and not training:
        raise MmbusError(
            "--int8 calibrates on the training scans. Name their data set with --data."
        )
    rng = np.random.default_rng(0)
    phantoms = [to_bgr(phantom(label, rng)[0]) for label in ("benign", "malignant", "normal")]

    with target.writing() as draft:
        for name, network in networks.items():
            path, mask = draft / f"{name}.onnx", np.ones(phantoms[0].shape[:2], bool)
            _trace(name, network, feed(steps[name], phantoms[0], mask), path)
            if name == "lesionnet":
                recipe["weights"] = describe_weights(path, model.network.model, model.config)
            else:
                fold_constants(path)
            if flags.int8 and name == "segmenter":
                quantise_convolutions(path, [feed(steps[name], scan) for scan in training])
            elif flags.int8 and name != "classifier":
                # Rounding hurts LesionNet most in the four layers of its first block.
                quantise_products(path, precise=4 if name == "lesionnet" else 0)
        write_json(draft / RECIPE, recipe | model.trained_on.stored())
        scans = [*_scans(model, flags, "val", CHECK_SCANS), *phantoms, 0 * phantoms[0][:150]]
        exported = ExportedModel(draft)
        pairs = [(decide(model(scan)), decide(exported(scan))) for scan in scans]
        return check_agreement(pairs, flags.int8)


def _networks(model: CheckpointModel) -> dict[str, ScanModel]:
    whole = model.network.model
    kind = type(whole).__name__
    if kind == "UCapsNet":
        return {"segmenter": whole.segmenter, "classifier": whole.classifier}
    if kind not in _ROLES or (kind == "FasterRCNN" and whole.roi_head.with_shared_head):
        raise MmbusError(
            "Only LesionNet, Faster R-CNN on a pyramid, a segmenter and a whole UCapsNet can be "
            f"exported, and {model.path} is none of these."
        )
    return {_ROLES[kind]: model.network}


def _step(network: ScanModel) -> dict[str, Any]:
    """Describe the one step of a test pipeline that changes the image."""
    steps = {type(step).__name__: step for step in network.pipeline.transforms}
    kinds = [kind for kind in steps if not kind.startswith(("Load", "Pack"))]
    if len(kinds) == 1 and kinds[0] in _STEP_KEYS:
        step = {"type": kinds[0]} | {k: getattr(steps[kinds[0]], k) for k in _STEP_KEYS[kinds[0]]}
        fixed_or_detector = not step.get("keep_ratio") or hasattr(network.model, "roi_head")
        if step.get("interpolation", "area") in INTERPOLATIONS and fixed_or_detector:
            return step
    raise MmbusError(
        f"The test pipeline has {', '.join(kinds)}. An export takes one bilinear or area resize, "
        "which only for a detector may keep the scan's proportions."
    )


def _limit_detector(model: Any, proposals: int | None) -> dict[str, float]:
    rpn, rcnn = model.test_cfg.rpn, model.test_cfg.rcnn
    if proposals is not None:
        if proposals < 1:
            raise MmbusError("--proposals must be at least 1.")
        for settings in (rpn, model.rpn_head.test_cfg):
            settings.update(max_per_img=proposals, nms_pre=min(rpn.nms_pre, 2 * proposals))
    limits = {"min_score": rcnn.score_thr, "nms_iou": rcnn.nms.iou_threshold}
    return limits | {"max_count": rcnn.max_per_img, "proposals": rpn.max_per_img}


def _scans(model: CheckpointModel, flags: ExportFlags, part: str, count: int) -> list[np.ndarray]:
    """Return scans spread over a part of the run's fold, or none if its data set is gone."""
    root = flags.data or model.provenance["data"] or ""
    if not flags.data and not is_dataset(Path(root)):
        return []
    records = Dataset(root).part(model.provenance["fold"] or 0, part)
    picks = np.unique(np.linspace(0, len(records) - 1, count).astype(int))
    return [to_bgr(read_scan(records[i].image)) for i in picks]


def _trace(name: str, network: ScanModel, image: np.ndarray, path: Path) -> None:
    graph = GRAPHS[name](network.model).eval()
    newer = {"dynamo": False} if torch.__version__ >= (2, 5) else {}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the agreement check tests what the tracer warns of
        torch.onnx.export(
            graph,
            (torch.from_numpy(image),),
            str(path),
            input_names=["image"],
            output_names=list(graph.outputs),
            dynamic_axes={"image": {0: "height", 1: "width"}} if name == "detector" else None,
            opset_version=17,
            # Unfolded, the weights keep their names and can be read back to fine-tune.
            do_constant_folding=name != "lesionnet",
            **newer,
        )
