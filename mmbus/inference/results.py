"""A scan with what a predictor found in it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmbus.data.areas.area import Area
from mmbus.errors import MmbusError
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import ScanInfo, write_entry
from mmbus.inference.writers.folder import Outputs, writing
from mmbus.io.files import staged
from mmbus.io.images import SUFFIXES, pixel_hash
from mmbus.io.output_kinds import PREDICTIONS
from mmbus.io.outputs import OutputFolder
from mmbus.io.scans import stem
from mmbus.report.drawing import draw_result


@dataclass(frozen=True, kw_only=True)
class Result(Prediction):
    """A :class:`Prediction` with its ``scan``, which is uint8, grey or RGB.

    ``frame`` counts from 0 in a cine loop. ``heat`` is what ``explain`` adds: a map from 0 to 1.
    ``areas`` are the parts of the scan that the model saw. ``given_boxes`` are the user's, one for
    each of its lesions.
    """

    source: str
    frame: int | None = None
    in_loop: bool = False
    id: str | None = None
    scan: np.ndarray = field(repr=False)
    heat: np.ndarray | None = field(default=None, repr=False)
    areas: list[Area] = field(default_factory=list)
    given_boxes: list[list[float]] = field(default_factory=list)
    about: dict[str, Any] = field(default_factory=dict, repr=False)

    def plot(self) -> Image.Image:
        """Return the scan with its findings, and with the heat map if there is one."""
        return Image.fromarray(draw_result(self.scan, self, self.heat))

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the files of ``mmbus predict`` into a folder, or the plot to an image file."""
        path = Path(path)
        if path.suffix.lower() not in SUFFIXES:
            with writing(OutputFolder(path, PREDICTIONS, overwrite), self.about) as outputs:
                outputs.add(self.write(outputs, outputs.name(stem(Path(self.source)), self.frame)))
        elif path.exists() and not overwrite:
            raise MmbusError(f"{path} exists. Pass overwrite=True to replace it.")
        elif path.resolve() == Path(self.source).resolve():
            raise MmbusError(f"{path} is the scan itself. Choose another name.")
        else:
            with staged(path) as draft:
                self.plot().save(draft)

    def write(self, outputs: Outputs, name: str) -> dict[str, Any]:
        """Write its pictures, and return its entry in ``predictions.json``."""
        height, width = self.scan.shape[:2]
        scan = ScanInfo(self.id, self.source, self.frame, width, height, pixel_hash(self.scan))
        entry = write_entry(scan, self, outputs.folder, name)
        entry["areas"] = self.areas
        if self.given_boxes:
            entry["given_boxes"] = self.given_boxes
        overlay = outputs.picture("overlays", name, draw_result(self.scan, self))
        heatmap = None
        if self.heat is not None:
            heatmap = outputs.picture("heatmaps", name, draw_result(self.scan, self, self.heat))
        preview = outputs.picture("previews", name, self.scan)
        return entry | {"preview": preview, "overlay": overlay, "heatmap": heatmap}
