"""Models of any family and back end as one function from scans to results."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar

import cv2
import numpy as np
from PIL import Image

from mmbus.catalog import SHIPPED, WEIGHTS
from mmbus.data.training_scans import TrainingScans
from mmbus.errors import MmbusError
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence, average
from mmbus.findings.predictions import Prediction
from mmbus.inference.backends.exported import ExportedModel, find_export
from mmbus.inference.explain import heat_map
from mmbus.inference.inputs import Input, Item, find_items
from mmbus.inference.results import Result
from mmbus.io.images import to_bgr
from mmbus.io.scans import Scan

Done = TypeVar("Done")
MAX_THREADS = 4


class Model(Protocol):
    threshold: float | None
    trained_on: TrainingScans

    def __call__(self, bgr: np.ndarray) -> Evidence: ...


class Predictor:
    """Several ``runs`` are an ensemble. Without any, it is the model that ships with mmbus."""

    def __init__(self, runs: Sequence[str | os.PathLike] = ()) -> None:
        runs = [os.fspath(run) for run in runs] or [SHIPPED]
        self.models = [_open(str(run)) for run in runs]
        thresholds = [model.threshold for model in self.models if model.threshold is not None]
        self.threshold = float(np.mean(thresholds)) if thresholds else None
        trained_on = TrainingScans.union(model.trained_on for model in self.models)
        self._turn = threading.Lock()
        self.about = {"models": runs, **trained_on.without_shipped_fingerprints().stored()}

    def __call__(
        self,
        scans: Input | Iterable[Input],
        explain: bool = False,
        pixel_mm: float | None = None,
    ) -> Any:
        """Return a :class:`Result` for one image, or a list for a list, folder or cine loop."""
        if not isinstance(scans, str | os.PathLike | np.ndarray | Image.Image):
            return list(self.stream(scans, explain, pixel_mm))
        results = list(self.stream([scans], explain, pixel_mm))
        is_folder = isinstance(scans, str | os.PathLike) and Path(scans).is_dir()
        return results if is_folder or len(results) != 1 else results[0]

    def stream(
        self, scans: Iterable[Input], explain: bool = False, pixel_mm: float | None = None
    ) -> Iterator[Result]:
        """Yield the results in order, with only a few scans in memory."""
        items = find_items([scans] if isinstance(scans, str | Path) else scans, pixel_mm=pixel_mm)
        jobs = ((item, scan, explain) for item in items for scan in item.scans())
        return ahead(self.result, jobs)

    def result(self, item: Item, scan: Scan, explain: bool = False) -> Result:
        def predict(bgr: np.ndarray) -> Prediction:
            with self._turn:  # a network takes all cores, while other threads read and draw
                members = [model(bgr) for model in self.models]
            return decide(average(members), self.threshold, scan.regions)

        bgr = to_bgr(scan.pixels)
        found = predict(bgr)
        return Result(
            **vars(found),
            source=item.source,
            frame=scan.frame,
            id=item.id,
            scan=scan.pixels,
            heat=heat_map(bgr, found, predict) if explain else None,
            about=self.about,
        )


def ahead(work: Callable[..., Done], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Done]:
    """Like ``starmap``, on a few threads, while this one decodes the next jobs."""
    threads = min(cv2.getNumberOfCPUs(), MAX_THREADS)
    pending: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            pending.append(pool.submit(work, *job))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _open(run: str) -> Model:
    if folder := find_export(WEIGHTS if run == SHIPPED else run):
        return ExportedModel(folder)
    if "://" not in run and not Path(run).exists():
        raise MmbusError(f"There is no run, checkpoint or export at {run}.")
    from mmbus.inference.backends.checkpoint import (
        CheckpointModel,  # only this back end needs torch
    )

    return CheckpointModel(run)
