"""An export, run on ONNX Runtime. ``docs/predicting.md`` describes its files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

from mmbus.data.dataset import CLASSES
from mmbus.data.framing import grey_square, lesion_input
from mmbus.data.lesions import Lesion
from mmbus.data.training_scans import TrainingScans
from mmbus.errors import MmbusError
from mmbus.findings.boxes import suppress
from mmbus.findings.evidence import Evidence, resized
from mmbus.findings.looks import Looks
from mmbus.io.files import read_json

RECIPE = "model.json"
INTERPOLATIONS = {"bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}


def find_export(path: str | Path) -> Path | None:
    """Return the export's folder, if ``path`` is that or one of its files."""
    folder = Path(path).parent if Path(path).suffix in (".onnx", ".json") else Path(path)
    return folder if (folder / RECIPE).is_file() else None


def feed(step: dict[str, Any], bgr: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
    """Return a network's uint8 (H, W, C) input, as its test pipeline's ``step`` makes it."""
    if step["type"] == "GreySquare":
        return grey_square(bgr, step["size"])[..., None]
    if step["type"] == "LesionInput":
        assert mask is not None
        return lesion_input(bgr, mask.view(np.uint8), step["kind"], step["size"], step["margin"])
    size, sides = step["scale"], bgr.shape[1::-1]
    if step["keep_ratio"]:
        factor = min(max(size) / max(sides), min(size) / min(sides))
        size = [max(1, int(side * factor + 0.5)) for side in sides]
    return cv2.resize(bgr, size, interpolation=INTERPOLATIONS[step["interpolation"]])


class ExportedModel:
    def __init__(self, folder: Path) -> None:
        self.recipe = read_json(folder / RECIPE)
        self.threshold = self.recipe["threshold"]
        self.trained_on = TrainingScans.read(self.recipe)
        self.steps = self.recipe["networks"]
        self.sessions = {name: _session(folder / f"{name}.onnx") for name in self.steps}
        self.takes_boxes = "looks" in self.recipe

    def __call__(
        self, bgr: np.ndarray, box: Sequence[float] | None = None, quick: bool = False
    ) -> Evidence:
        if "looks" in self.recipe:
            square = grey_square(bgr, self.steps["lesionnet"]["size"])
            return Looks(**self.recipe["looks"]).examine(self._look, square, bgr.shape, box, quick)
        if "detector" in self.steps:
            return Evidence(self._detect(bgr))
        if "lesionnet" in self.steps:
            return Evidence.of_maps(bgr.shape, *self._run("lesionnet", bgr))
        lesion, malignancy = resized(self._run("segmenter", bgr)[0], bgr.shape), None
        if "classifier" in self.steps and lesion.max() > 0:
            malignancy = self._run("classifier", bgr, lesion > 0)[0].reshape(1, 1)
        return Evidence(None, lesion, malignancy)

    def _run(self, name: str, bgr: np.ndarray, mask: np.ndarray | None = None) -> list[Any]:
        return self.sessions[name].run(None, {"image": feed(self.steps[name], bgr, mask)})

    def _look(self, view: np.ndarray, planes: np.ndarray) -> Any:
        return self.sessions["lesionnet"].run(None, {"image": view[..., None], "box": planes})

    def _detect(self, bgr: np.ndarray) -> list[Lesion]:
        limits, (boxes, scores) = self.recipe["detections"], self._run("detector", bgr)
        boxes = boxes * np.tile(bgr.shape[1::-1], 2)
        detections = [
            Lesion(boxes[i, k].tolist(), float(scores[i, k]), CLASSES[k])
            for i, k in np.argwhere(scores > limits["min_score"])
        ]
        return suppress(detections, limits["nms_iou"])[: limits["max_count"]]


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cv2.getNumberOfCPUs()  # it heeds a container's limit
    options.log_severity_level = 3
    # Idle threads must not spin while others decode and draw.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise MmbusError(f"Cannot read {path}: {error}") from error
