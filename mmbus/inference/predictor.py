"""Models of any family and back end as one function from scans to results."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from mmbus.catalog import SHIPPED, WEIGHTS
from mmbus.data.areas.area import Area, best_area
from mmbus.data.areas.finder import find_areas
from mmbus.data.training_scans import TrainingScans
from mmbus.errors import MmbusError
from mmbus.findings.combining import combine
from mmbus.findings.decoding import decide, decide_boxed
from mmbus.findings.evidence import Evidence, average
from mmbus.findings.loops import Loop
from mmbus.findings.predictions import MIN_SCORE, Prediction
from mmbus.inference.backends.exported import ExportedModel, find_export
from mmbus.inference.explain import heat_map
from mmbus.inference.inputs import Input, Item, find_items
from mmbus.inference.loops import follow
from mmbus.inference.results import Result
from mmbus.inference.user_boxes import parse_boxes
from mmbus.io.images import to_bgr
from mmbus.io.scans import Scan
from mmbus.io.threads import ahead


class Model(Protocol):
    threshold: float | None
    trained_on: TrainingScans
    takes_boxes: bool

    def __call__(
        self, bgr: np.ndarray, box: Sequence[float] | None = None, quick: bool = False
    ) -> Evidence:
        """``box`` points at a lesion. ``quick`` asks for the speed that a cine loop needs."""


class Predictor:
    """Several ``runs`` are an ensemble. Without any, it is the model that ships with mmbus.

    A lesion is malignant from ``threshold`` up, which is by default the models' own. A place is a
    lesion from ``min_score`` up.
    """

    def __init__(
        self,
        runs: Sequence[str | os.PathLike] = (),
        threshold: float | None = None,
        min_score: float | None = None,
    ) -> None:
        for name, value in (("threshold", threshold), ("minimum score", min_score)):
            if value is not None and not 0 <= value <= 1:
                raise MmbusError(f"The {name} must be from 0 to 1, not {value}.")
        runs = [os.fspath(run) for run in runs] or [SHIPPED]
        self.models = [_open(str(run)) for run in runs]
        own = [model.threshold for model in self.models if model.threshold is not None]
        thresholds = own if threshold is None else [threshold]
        self.threshold = float(np.mean(thresholds)) if thresholds else None
        self.min_score = MIN_SCORE if min_score is None else float(min_score)
        self._has_given_threshold = threshold is not None
        trained_on = TrainingScans.union(model.trained_on for model in self.models)
        self._turn = threading.Lock()
        self.about = {"models": runs, **trained_on.without_shipped_fingerprints().stored()}

    def __call__(
        self,
        scans: Input | Iterable[Input],
        explain: bool = False,
        pixel_mm: float | None = None,
        box: Any = None,
    ) -> Any:
        """Return a :class:`Result` for one image, or a list for a list, folder or cine loop.

        ``box`` is x1, y1, x2, y2 around a lesion, or a list of such. Each gives one finding.
        """
        if not isinstance(scans, str | os.PathLike | np.ndarray | Image.Image):
            return list(self.stream(scans, explain, pixel_mm, box))
        results = list(self.stream([scans], explain, pixel_mm, box))
        is_folder = isinstance(scans, str | os.PathLike) and Path(scans).is_dir()
        is_still = len(results) == 1 and results[0].frame is None
        return results[0] if is_still and not is_folder else results

    def stream(
        self,
        scans: Iterable[Input],
        explain: bool = False,
        pixel_mm: float | None = None,
        box: Any = None,
    ) -> Iterator[Result]:
        """Yield the results in order, with only a few scans in memory."""
        items = self._items(scans, pixel_mm, box)
        jobs = ((item, scan, explain) for item in items for scan in item.scans())
        return ahead(self.result, jobs)

    def loop(
        self, frames: Input | Iterable[Input], pixel_mm: float | None = None, box: Any = None
    ) -> Loop:
        """Return the one result of a cine loop: a file, or its frames in order."""
        items = self._items(frames, pixel_mm, box)
        scans = ((item, scan) for item in items for scan in item.scans())
        jobs = (
            (item, replace(scan, frame=scan.frame or number))
            for number, (item, scan) in enumerate(scans)
        )
        return follow(ahead(self.result, jobs))

    def _items(self, scans: Any, pixel_mm: float | None, box: Any) -> Iterator[Item]:
        items = find_items([scans] if isinstance(scans, str | Path) else scans, pixel_mm=pixel_mm)
        if box is None:
            return items
        self.require_boxes()
        boxes = parse_boxes(box)
        return (replace(item, boxes=boxes) for item in items)

    def require_boxes(self) -> None:
        for run, model in zip(self.about["models"], self.models, strict=True):
            if not model.takes_boxes:
                raise MmbusError(
                    f"{run} cannot outline the lesion in a box. The shipped model can, and so can "
                    "one trained from today's lesionnet_busi."
                )

    def result(self, item: Item, scan: Scan, explain: bool = False) -> Result:
        boxes = item.boxes_in(scan)
        areas = list(item.areas) or find_areas(scan.pixels, scan.regions)
        if boxes:
            areas = [_area_for_box(areas, box, scan) for box in boxes]

        def examine(bgr: np.ndarray, box: Sequence[float] | None = None) -> Evidence:
            with self._turn:  # a network takes all cores, while other threads read and draw
                members = [model(bgr, box, quick=scan.frame is not None) for model in self.models]
            evidence = average(members)
            diagnoses = evidence.malignancy is not None or evidence.detections is not None
            if self._has_given_threshold and not diagnoses:
                raise MmbusError("This model does not diagnose, so it takes no threshold.")
            return evidence

        def in_area(bgr: np.ndarray, number: int) -> Prediction:
            area = areas[number]
            if not boxes:
                return decide(examine(bgr[area.window]), self.threshold, self.min_score)
            evidence = examine(bgr[area.window], area.from_picture(boxes[number]))
            return decide_boxed(evidence, self.threshold, self.min_score)

        def predict(bgr: np.ndarray) -> Prediction:
            parts = [(area, in_area(bgr, number)) for number, area in enumerate(areas)]
            shape = bgr.shape[:2]
            return combine(parts, shape, scan.regions, scan.pixel_aspect, keep_apart=bool(boxes))

        bgr = to_bgr(scan.pixels)
        found = predict(bgr)
        return Result(
            **vars(found),
            source=item.source,
            frame=scan.frame,
            in_loop=scan.in_loop,
            id=item.id,
            scan=scan.pixels,
            heat=heat_map(bgr, found, predict) if explain else None,
            areas=list(dict.fromkeys(areas)),
            given_boxes=boxes,
            about=self.about,
        )


def _area_for_box(areas: Sequence[Area], box: Sequence[float], scan: Scan) -> Area:
    """The user knows best: an area grows to hold their box, and one beside all gets the picture."""
    area = best_area(areas, box)
    return Area.around([area, box]) if area.overlap(box) else Area.whole(scan.pixels.shape)


def _open(run: str) -> Model:
    if folder := find_export(WEIGHTS if run == SHIPPED else run):
        return ExportedModel(folder)
    if "://" not in run and not Path(run).exists():
        raise MmbusError(f"There is no run, checkpoint or export at {run}.")
    from mmbus.inference.backends.checkpoint import (
        CheckpointModel,  # only this back end needs torch
    )

    return CheckpointModel(run)
