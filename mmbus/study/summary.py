"""A study's tables, ``study.json`` and report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mmbus.data.sites import held_out_site
from mmbus.evaluation.comparison import ScoredModel
from mmbus.evaluation.strata import Strata, by_site
from mmbus.io.files import write_json
from mmbus.report import plots
from mmbus.report.comparison import SECTIONS, Cells, Comparison, cells_of, with_best
from mmbus.report.curves import VALIDATION, read_curves
from mmbus.report.disagreement import Panels, all_cases, most_different, side_by_side
from mmbus.report.page import describe_split, write_page
from mmbus.report.tables import to_text
from mmbus.report.titles import HEADLINE, LEADING, NOT_MEASURED, TITLES, number
from mmbus.study.plan import Job, Study
from mmbus.study.results import Result, external, out_of_fold

EXAMPLES = 6
_SECTIONS = {
    "pooled": (
        "Pooled out-of-fold metrics",
        "Each scan is scored by the model that held it out. Seeds are averaged. The intervals "
        "cover the choice of scans, not of seeds. Published results rest on other splits.",
    ),
    "sites": SECTIONS["sites"],
    "runs": ("Mean ± deviation", "Over the runs, one per fold and seed."),
    "significance": SECTIONS["significance"],
    "strata": SECTIONS["strata"],
    "external": ("External test", "Every run is tested on all its scans, and runs are averaged."),
    "external_sites": ("Each external site", SECTIONS["sites"][1]),
    "cost": ("Cost", "Multiply-adds are for one test scan. Time is a run's training steps."),
}
_LEAVE_ONE_OUT = (
    "Leave one hospital out",
    "Each site is scored by models that were trained and validated on the other sites only. "
    "Seeds are averaged. The best value at each site is bold.",
)


@dataclass(frozen=True)
class ReportFlags:
    """The flags of ``mmbus study`` that change its report, and none of its jobs."""

    by: Sequence[str] = ()
    table: Path | None = None
    metrics: Sequence[str] = ()


def summarise(
    folder: Path,
    study: Study,
    jobs: Sequence[Job],
    notes: list[str],
    strata: Strata,
    metrics: Sequence[str] = (),
) -> str:
    """Write the report on the finished jobs into ``folder``, and return its main tables as text.

    What the runs' own reports warn of is added to ``notes``.
    """
    results = [Result(row, jobs) for row in study.rows]
    caveats = (f"{r.row.label}: {note}" for r in results for run in r.runs for note in run.notes)
    notes += dict.fromkeys(caveats)
    pooled = Comparison(out_of_fold(study.data, results), by_site(study.data.records) | strata)
    outside = None
    if study.external:
        outside = Comparison(external(study.external, results), by_site(study.external.records))

    published = [name for row in study.rows for name in row.published]
    names = list(dict.fromkeys([*LEADING, *(metrics or published + pooled.measured(HEADLINE))]))
    tables = _tables(results, pooled, names)
    if outside:
        tables["external"] = outside.table(with_best(outside.metrics, names))
        if "sites" in (details := outside.details(names)):
            tables["external_sites"] = details["sites"]

    rows = [_as_json(study, results, pooled, outside, place) for place in range(len(results))]
    write_json(folder / "study.json", {"rows": rows, "notes": notes})
    finished = [model for model in pooled.models if model.repeats]
    validation = _validation_plots(results)
    is_by_site = study.data.info["split"] == "site"
    write_page(
        folder,
        "study.html",
        pooled.plots() | validation,
        tables,
        title=study.out.resolve().name,
        subtitle=_subtitle(study),
        notes=notes,
        split=describe_split(study.data),
        sections=(_SECTIONS | {"sites": _LEAVE_ONE_OUT}) if is_by_site else _SECTIONS,
        validation=list(validation),
        different=most_different(finished, all_cases(finished)) if finished else {},
        examples=_same_scans(finished),
    )
    return "\n\n".join(to_text(tables[name]) for name in ("pooled", "sites") if name in tables)


def _subtitle(study: Study) -> str:
    folds = ", ".join(held_out_site(study.data, fold) or str(fold) for fold in study.folds)
    seeds = ", ".join(map(str, study.seeds))
    outside = f" The external data is {study.external.root.name}." if study.external else ""
    return f"{study.data.root.name}, folds {folds}, seeds {seeds}.{outside}"


def _tables(
    results: Sequence[Result], pooled: Comparison, names: Sequence[str]
) -> dict[str, pd.DataFrame]:
    printed = {TITLES[name]: name for result in results for name in result.row.published}
    rows = zip(results, with_best(pooled.metrics, names), strict=True)
    tables = {
        "pooled": pooled.table([_beside_published(*row, printed) for row in rows]),
        "runs": pooled.table([{TITLES[n]: _spread(r, n) for n in names} for r in results]),
        "cost": pooled.table([_cost(result) for result in results]),
    }
    if len(results) > 1:
        gaps = [{name: d.estimate for name, d in each.items()} for each in pooled.differences]
        tables["differences"] = pooled.table([cells_of(each, names, "+") for each in gaps])[1:]
    return tables | pooled.details(names)


def _beside_published(result: Result, ours: Cells, printed: dict[str, str]) -> dict[str, Any]:
    columns: dict[str, Any] = {"Runs": f"{len(result.runs)} of {result.planned}"}
    for title, value in ours.items():
        columns[title] = value
        if title in printed:
            columns[f"{title}, paper"] = str(result.row.published.get(printed[title], ""))
    return columns


def _spread(result: Result, name: str) -> str:
    values = pd.Series([run.figure(name) for run in result.runs], dtype=float).dropna()
    if values.empty:
        return NOT_MEASURED
    deviation = f" ± {number(name, values.std())}" if len(values) > 1 else ""
    return number(name, values.mean()) + deviation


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


def _as_json(
    study: Study,
    results: Sequence[Result],
    pooled: Comparison,
    outside: Comparison | None,
    place: int,
) -> dict[str, Any]:
    result, measured = results[place], pooled.as_json(place)
    elsewhere = outside.as_json(place) if outside else {}
    runs = [
        {
            "fold": run.job.fold,
            "site": held_out_site(study.data, run.job.fold),
            "seed": run.job.seed,
            "folder": str(run.job.folder),
        }
        for run in result.runs
    ]
    return {
        "label": result.row.label,
        "runs": runs,
        "pooled": measured.pop("metrics"),
        **measured,
        "external": elsewhere.get("metrics", {}),
        "external_strata": elsewhere.get("strata", []),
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


def _same_scans(models: Sequence[ScoredModel]) -> dict[str, Panels]:
    if not models:
        return {}
    cases = models[0].first.cases().query("size > 0").sort_values(["label", "size"])
    in_each = [{record.id for record in model.first.records} for model in models]
    shared = [name for name in cases["id"] if all(name in ids for ids in in_each)]
    places = dict.fromkeys((2 * k + 1) * len(shared) // (2 * EXAMPLES) for k in range(EXAMPLES))
    return side_by_side(models, [shared[place] for place in places if shared])
