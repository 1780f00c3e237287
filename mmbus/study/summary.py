"""A study's tables, ``study.json`` and report."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mmbus.data.dataset import Record
from mmbus.evaluation.bootstrap import Estimate, estimate
from mmbus.evaluation.intervals import estimates
from mmbus.io.files import write_json
from mmbus.report import plots
from mmbus.report.curves import VALIDATION, read_curves
from mmbus.report.overlay import draw_prediction, draw_reference
from mmbus.report.page import describe_split, write_page
from mmbus.report.titles import HEADLINE, TITLES, number, with_interval
from mmbus.study.papers import Row
from mmbus.study.plan import DONE, Job, Study
from mmbus.study.results import Cell, Pool, Run, average

NOT_MEASURED = "not measured"
EXAMPLES = 6
Estimates = dict[str, Estimate]
SECTIONS = {
    "pooled": (
        "Pooled out-of-fold figures",
        "Each scan is scored by the model that held it out. Seeds are averaged. The intervals "
        "cover the choice of scans, not of seeds. Published figures rest on other splits.",
    ),
    "runs": ("Mean ± deviation", "Over the runs, one per fold and seed."),
    "differences": (
        "Paired differences from the first row",
        "On the folds and seeds that both rows have finished, with the same resamples.",
    ),
    "external": ("External test", "Every run is tested on all its scans, and runs are averaged."),
    "cost": ("Cost", "Multiply-adds are for one test scan. Time is a run's training steps."),
}


class Result:
    """All that is known of one row."""

    def __init__(self, study: Study, row: Row, jobs: Sequence[Job]) -> None:
        mine = [job for job in jobs if job.row is row]
        self.row, self.planned = row, len(mine)
        self.runs = [Run.of(job, job.folder) for job in mine if (job.folder / DONE).exists()]
        self.cells: set[Cell] = {run.cell for run in self.runs}
        seeds = dict.fromkeys(run.job.seed for run in self.runs)
        self.pools = [Pool(study.data, [r for r in self.runs if r.job.seed == s]) for s in seeds]
        self._resampled = average(self.pools, self.cells)
        self.pooled = estimates(self._resampled, _records(self.pools))
        outside = [
            Pool(study.external, [Run.of(job, job.external_folder)])
            for job in mine
            if study.external and job.external_folder and job.is_done
        ]
        self.external = estimates(average(outside, self.cells), _records(outside))

    def minus(self, other: "Result") -> Estimates:
        if not (cells := self.cells & other.cells):
            return {}
        mine, theirs = (
            each._resampled if each.cells == cells else average(each.pools, cells)
            for each in (self, other)
        )
        return {name: estimate(mine[name] - theirs[name]) for name in mine if name in theirs}

    def spread(self, name: str) -> str:
        values = pd.Series([run.figure(name) for run in self.runs], dtype=float).dropna()
        if values.empty:
            return NOT_MEASURED
        deviation = f" ± {number(name, values.std())}" if len(values) > 1 else ""
        return number(name, values.mean()) + deviation

    def cost(self, name: str) -> float | None:
        return float(np.mean([run.summary[name] for run in self.runs])) if self.runs else None


def _records(pools: Sequence[Pool]) -> list[Record]:
    return [record for pool in pools for record in pool.scorer.records]


def summarise(folder: Path, study: Study, jobs: Sequence[Job], notes: list[str]) -> pd.DataFrame:
    """Write the report on the finished jobs into ``folder``, and return its main table.

    What the runs' own reports warn of is added to ``notes``.
    """
    results = [Result(study, row, jobs) for row in study.rows]
    caveats = (f"{r.row.label}: {note}" for r in results for run in r.runs for note in run.notes)
    notes += dict.fromkeys(caveats)
    differences = [result.minus(results[0]) for result in results[1:]]
    names = list(dict.fromkeys(name for row in study.rows for name in row.published))
    names += [n for n in HEADLINE if n not in names and any(n in r.pooled for r in results)]

    def cells(figures: Estimates, sign: str = "") -> dict[str, str]:
        return {
            TITLES[n]: with_interval(n, figures[n], sign) if n in figures else NOT_MEASURED
            for n in names
        }

    def table(rows: Sequence[Result], columns: Sequence[dict[str, str]]) -> pd.DataFrame:
        return pd.DataFrame({"Model": r.row.label} | c for r, c in zip(rows, columns, strict=True))

    tables = {
        "pooled": table(results, [_beside_published(r, cells(r.pooled), study) for r in results]),
        "runs": table(results, [{TITLES[n]: r.spread(n) for n in names} for r in results]),
        "cost": table(results, [_cost(result) for result in results]),
    }
    if differences:
        tables["differences"] = table(results[1:], [cells(each, "+") for each in differences])
    if study.external:
        tables["external"] = table(results, [cells(result.external) for result in results])

    rows = [_as_json(*pair) for pair in zip(results, [{}, *differences], strict=True)]
    write_json(folder / "study.json", {"rows": rows, "notes": notes})
    external = f" The external data is {study.external.root.name}." if study.external else ""
    folds, seeds = (", ".join(map(str, numbers)) for numbers in (study.folds, study.seeds))
    write_page(
        folder,
        "study.html",
        _validation_plots(results),
        tables,
        title=study.out.resolve().name,
        subtitle=f"{study.data.root.name}, folds {folds}, seeds {seeds}.{external}",
        notes=notes,
        split=describe_split(study.data),
        sections=SECTIONS,
        examples=_same_scans([result for result in results if result.runs]),
    )
    return tables["pooled"]


def _beside_published(result: Result, ours: dict[str, str], study: Study) -> dict[str, str]:
    printed = {TITLES[name]: name for row in study.rows for name in row.published}
    columns = {"Runs": f"{len(result.runs)} of {result.planned}"}
    for title, text in ours.items():
        columns[title] = text
        if title in printed:
            columns[f"{title}, paper"] = str(result.row.published.get(printed[title], ""))
    return columns


def _cost(result: Result) -> dict[str, str]:
    units = {
        "Parameters (M)": ("parameters", 1e6),
        "MACs (G)": ("macs", 1e9),
        "Minutes": ("seconds", 60),
    }
    return {
        title: NOT_MEASURED if (value := result.cost(name)) is None else f"{value / unit:.2f}"
        for title, (name, unit) in units.items()
    }


def _as_json(result: Result, difference: Estimates) -> dict[str, Any]:
    def plain(figures: Estimates) -> dict[str, Any]:
        return {name: asdict(figure) for name, figure in figures.items()}

    return {
        "label": result.row.label,
        "runs": [
            {"fold": r.job.fold, "seed": r.job.seed, "folder": str(r.job.folder)}
            for r in result.runs
        ],
        "pooled": plain(result.pooled),
        "difference": plain(difference),
        "external": plain(result.external),
        "published_percent": result.row.published,
    } | {name: result.cost(name) for name in ("parameters", "macs", "seconds")}


def _validation_plots(results: Sequence[Result]) -> dict[str, str]:
    curves = {
        result.row.label: [c for run in result.runs for c in read_curves(run.job.folder).values()]
        for result in results
    }
    drawn = {}
    for name in VALIDATION:
        lines = {
            label: pd.concat(found, axis=1).mean(axis=1)
            for label, runs in curves.items()
            if (found := [curve[name] for curve in runs if name in curve])
        }
        if lines:
            drawn[f"validation_{name}"] = plots.per_epoch(f"Validation {TITLES[name]}", lines)
    return drawn


def _same_scans(results: Sequence[Result]) -> dict[str, list[tuple[str, np.ndarray]]]:
    if not results:
        return {}
    scorers = [result.pools[0].scorer for result in results]
    found = [{r.id: p for r, p in zip(s.records, s.predictions, strict=True)} for s in scorers]
    cases = scorers[0].cases().query("size > 0").sort_values(["label", "size"])
    shared = [i for i, name in cases["id"].items() if all(name in each for each in found)]
    places = dict.fromkeys((2 * k + 1) * len(shared) // (2 * EXAMPLES) for k in range(EXAMPLES))
    records = [scorers[0].records[shared[place]] for place in places if shared]
    return {
        record.source: [("Reference", draw_reference(record))]
        + [
            (result.row.label, draw_prediction(record, each[record.id]))
            for result, each in zip(results, found, strict=True)
        ]
        for record in records
    }
