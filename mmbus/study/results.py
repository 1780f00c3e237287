"""The figures of a study's finished jobs."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mmbus.data.dataset import Dataset
from mmbus.evaluation.comparison import Resamples, ScoredModel
from mmbus.evaluation.readers import read_predictions
from mmbus.evaluation.scorer import Scorer
from mmbus.findings.predictions import Prediction
from mmbus.io.files import read_json
from mmbus.study.papers import Row
from mmbus.study.plan import DONE, Job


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

    @cached_property
    def scores(self) -> dict[str, Any]:
        return read_json(self.tested / "metrics.json")

    @property
    def notes(self) -> list[str]:
        return self.scores.get("notes", [])

    def figure(self, name: str) -> float:
        value = self.scores["metrics"].get(name, {}).get("value")
        return np.nan if value is None else value


class Result:
    """One row's finished runs, on the study's data and on the external data."""

    def __init__(self, row: Row, jobs: Sequence[Job]) -> None:
        mine = [job for job in jobs if job.row is row]
        self.row, self.planned = row, len(mine)
        self.runs = [Run.of(job, job.folder) for job in mine if (job.folder / DONE).exists()]
        self.external_runs = [
            Run.of(job, job.external_folder) for job in mine if job.external_folder and job.is_done
        ]

    def cost(self, name: str) -> float | None:
        return float(np.mean([run.summary[name] for run in self.runs])) if self.runs else None


def out_of_fold(dataset: Dataset, results: Sequence[Result]) -> list[ScoredModel]:
    """Pool the folds of each seed, so that a scan is scored by the model that held it out."""
    models: dict[str, dict[Hashable, list[Run]]] = {}
    for result in results:
        by_seed = models[result.row.label] = {}
        for run in result.runs:
            by_seed.setdefault(run.job.seed, []).append(run)
    return _scored(dataset, models)


def external(dataset: Dataset, results: Sequence[Result]) -> list[ScoredModel]:
    """Each run has predicted all the scans, so each is a repeat."""
    models: dict[str, dict[Hashable, list[Run]]] = {
        result.row.label: {(run.job.fold, run.job.seed): [run] for run in result.external_runs}
        for result in results
    }
    return _scored(dataset, models)


def _scored(
    dataset: Dataset, models: Mapping[str, Mapping[Hashable, Sequence[Run]]]
) -> list[ScoredModel]:
    scorers = {
        name: {key: _scorer(dataset, runs) for key, runs in repeats.items()}
        for name, repeats in models.items()
    }
    tested = {r.id for each in scorers.values() for scorer in each.values() for r in scorer.records}
    resamples = Resamples([r for r in dataset.records if r.id in tested] or dataset.records)
    return [ScoredModel(name, repeats, resamples) for name, repeats in scorers.items()]


def _scorer(dataset: Dataset, runs: Sequence[Run]) -> Scorer:
    found: dict[str, Prediction] = {}
    for run in runs:
        found |= read_predictions(run.tested, dataset).by_id
    records = [record for record in dataset.records if record.id in found]
    return Scorer(records, [found[record.id] for record in records])
