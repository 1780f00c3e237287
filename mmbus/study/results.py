"""The figures of a study's finished jobs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mmbus.data.dataset import Dataset
from mmbus.evaluation.bootstrap import Figures, mean_of_defined, resample
from mmbus.evaluation.readers import read_predictions
from mmbus.evaluation.scorer import Scorer
from mmbus.io.files import read_json
from mmbus.study.plan import DONE, Job

Cell = tuple[int, int]


@dataclass(frozen=True)
class Run:
    """A finished job: what it wrote of itself, and its test's folder."""

    job: Job
    summary: dict[str, Any]
    tested: Path

    @classmethod
    def of(cls, job: Job, folder: Path) -> "Run":
        summary = read_json(folder / DONE)
        return cls(job, summary, folder / summary["test"])

    @property
    def cell(self) -> Cell:
        return self.job.fold, self.job.seed

    @cached_property
    def scores(self) -> dict[str, Any]:
        return read_json(self.tested / "metrics.json")

    @property
    def notes(self) -> list[str]:
        return self.scores.get("notes", [])

    def figure(self, name: str) -> float:
        value = self.scores["metrics"].get(name, {}).get("value")
        return np.nan if value is None else value


class Pool:
    """Scores runs together. All pools of a data set share their resamples, so they are paired."""

    def __init__(self, dataset: Dataset, runs: Sequence[Run]) -> None:
        found = [(run, read_predictions(run.tested, dataset).by_id) for run in runs]
        scans = [
            (number, run.cell, by_id[record.id])
            for number, record in enumerate(dataset.records)
            for run, by_id in found
            if record.id in by_id
        ]
        self.numbers = [number for number, _, _ in scans]
        self.cells = [cell for _, cell, _ in scans]
        self.scorer = Scorer([dataset.records[n] for n in self.numbers], [p for _, _, p in scans])
        self.groups = [record.group for record in dataset.records]

    def figures(self, cells: Collection[Cell]) -> Figures:
        weights = resample(self.groups)[:, self.numbers]
        return self.scorer.figures(weights * [cell in cells for cell in self.cells])


def average(pools: Sequence[Pool], cells: Collection[Cell]) -> Figures:
    """Average over pools, such as one per seed, the figures of the given folds and seeds."""
    each = [pool.figures(cells) for pool in pools if set(pool.cells) & set(cells)]
    names = dict.fromkeys(name for figures in each for name in figures)
    return {
        name: mean_of_defined([figures[name] for figures in each if name in figures])
        for name in names
    }
