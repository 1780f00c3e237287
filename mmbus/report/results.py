"""One model's metrics, as ``metrics.json`` and a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mmbus.data.dataset import CLASSES, Dataset, Record
from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.sites import fold_name
from mmbus.evaluation.bootstrap import Estimate, Task, resample
from mmbus.evaluation.comparison import Estimates
from mmbus.evaluation.diagnosis import CALLS
from mmbus.evaluation.intervals import estimates
from mmbus.evaluation.scorer import Scorer, quality
from mmbus.evaluation.strata import SITE, Strata, by_class_and_size, by_site
from mmbus.findings.predictions import Prediction
from mmbus.io.files import read_json, write_json
from mmbus.report import plots
from mmbus.report.curves import VALIDATION, read_curves
from mmbus.report.overlay import draw_comparison
from mmbus.report.page import describe_split, write_page
from mmbus.report.tables import to_text, write_csv
from mmbus.report.titles import HEADLINE, LEADING, SECTIONS, TITLES, interval, number, with_interval

EXAMPLES = 4
_SITE_METRICS = (*LEADING, "image_sensitivity", "dice", "sensitivity", "specificity")


class _Stratum(NamedTuple):
    """The scans with one value in a column, and their metrics."""

    column: str
    value: str
    scans: int
    metrics: Estimates


@dataclass
class Scoring:
    """What a report says besides the metrics."""

    dataset: Dataset
    fold: int | None
    part: str
    name: str
    run: Path | None = None
    notes: list[str] = field(default_factory=list)
    strata: Strata = field(default_factory=dict)
    threshold_source: str = "chosen on validation data"

    def describe(self, records: Sequence[Record]) -> str:
        """Say which scans were scored."""
        where = self.dataset.root.name
        if self.fold is not None and self.part != "all":
            where += f", {fold_name(self.dataset, self.fold)}, {self.part} part"
        counts = sorted(Counter(record.label for record in records).items())
        labels = ", ".join(f"{count} {label}" for label, count in counts)
        return f"{where}: {len(records)} scans ({labels})."


def write_report(
    folder: Path,
    scoring: Scoring,
    records: Sequence[Record],
    predictions: Sequence[Prediction],
    scored: Sequence[Task] = (),
) -> None:
    if undiagnosed := sum(record.label == UNDIAGNOSED for record in records):
        scoring.notes.append(
            f"{undiagnosed} scans have a lesion without a diagnosis. They count in detection and "
            "segmentation, but in no metric of cancers, of benign or of normal scans."
        )
    scorer = Scorer(records, predictions, scored)
    cases, weights = scorer.cases(), resample([record.group for record in records])

    def estimates_of(members: pd.Series) -> Estimates:
        figures = scorer.figures(weights * members.to_numpy())
        return estimates(figures, list(compress(records, members)))

    overall = estimates_of(cases["id"].notna())
    subgroups = by_site(records) | by_class_and_size(cases) | scoring.strata
    strata = []
    for column, ids_by_value in subgroups.items():
        for value, ids in ids_by_value.items():
            members = cases["id"].isin(ids)
            if members.any():
                strata.append(_Stratum(column, value, int(members.sum()), estimates_of(members)))
    _write_metrics(folder, scoring, scorer, overall, strata)
    write_csv(folder / "cases.csv", cases)

    shown = _headline(overall)
    tables = _metric_tables(overall)
    per_stratum = [*shown, "sensitivity", "specificity"] if scorer.diagnosis else shown
    tables["strata"] = _strata_table(strata, per_stratum)
    curves = _curve_plots(scoring.run) if scoring.run else {}
    write_page(
        folder,
        "scores.html",
        _task_plots(scorer, cases) | curves,
        tables,
        title=scoring.name,
        subtitle=scoring.describe(records),
        notes=scoring.notes,
        split=describe_split(scoring.dataset),
        cards=[(TITLES[n], number(n, overall[n].value), interval(n, overall[n])) for n in shown],
        threshold=describe_threshold(scoring, predictions),
        examples=_examples(scorer, cases),
        curves=list(curves),
    )


def describe(folder: Path) -> str:
    """List the main metrics of a report for a terminal, and say where it is."""
    content = read_json(folder / "metrics.json")
    figures = _read_estimates(content)
    if not figures.keys() & TITLES.keys():
        return f"The metrics are in {folder / 'metrics.json'}"
    rows = [(TITLES[name], with_interval(name, figures[name])) for name in _headline(figures)]
    table = to_text(pd.DataFrame(rows, columns=["Metric", "Percent (95% interval)"]))
    sites = [stratum for stratum in content["strata"] if stratum["by"] == SITE]
    tables = [table, "", to_text(_site_table(sites))] if len(sites) > 1 else [table]
    return "\n".join([*content["notes"], *tables, f"The report is {folder / 'report.html'}"])


def _read_estimates(stored: dict[str, Any]) -> Estimates:
    return {name: Estimate(**figure) for name, figure in stored["metrics"].items()}


def _site_table(sites: list[dict[str, Any]]) -> pd.DataFrame:
    rows = []
    for site in sites:
        figures = _read_estimates(site)
        values = {TITLES[n]: number(n, figures[n].value) for n in _SITE_METRICS if n in figures}
        rows.append({"Site": site["value"], "Scans": site["scans"]} | values)
    return pd.DataFrame(rows)


def _headline(figures: Estimates) -> list[str]:
    """A segmenter's boxes name no class, so they have no AP to show."""
    classless = "ap" in figures and figures["ap"].value is None
    shown = [n for n in HEADLINE if n in figures and not (classless and n.startswith("ap"))]
    if "lesions_unmarked" in figures and figures["cancers_unmarked"].value is None:
        shown.insert(1, "lesions_unmarked")  # no scan is known to be a cancer, but misses count
    return shown


def _write_metrics(
    folder: Path,
    scoring: Scoring,
    scorer: Scorer,
    overall: Estimates,
    strata: list[_Stratum],
) -> None:
    def plain(figures: Estimates) -> dict[str, object]:
        return {name: asdict(figure) for name, figure in figures.items()}

    content: dict[str, object] = {
        "metrics": plain(overall),
        "scans": scorer.size,
        "notes": scoring.notes,
    }
    if scorer.diagnosis:
        counts = scorer.diagnosis.confusion(np.ones((1, scorer.size)))[..., 0].astype(int)
        content["confusion"] = pd.DataFrame(counts, CLASSES, CALLS).to_dict("index")
    content["strata"] = [
        {"by": column, "value": value, "scans": count, "metrics": plain(figures)}
        for column, value, count, figures in strata
    ]
    write_json(folder / "metrics.json", content)


def _metric_tables(figures: Estimates) -> dict[str, pd.DataFrame]:
    tables = {}
    for section, titles in SECTIONS.items():
        rows = [
            (title, number(name, figures[name].value), interval(name, figures[name]))
            for name, title in titles.items()
            if name in figures
        ]
        if rows:
            tables[section.lower()] = pd.DataFrame(
                rows, columns=["Metric", "Value", "95% interval"]
            )
    return tables


def _strata_table(strata: list[_Stratum], names: list[str]) -> pd.DataFrame:
    """Give a row to each stratum in which any of the named metrics is defined."""
    rows = []
    for column, value, scans, metrics in strata:
        if any(metrics[name].value is not None for name in names):
            cells = {TITLES[name]: with_interval(name, metrics[name]) for name in names}
            rows.append({"By": column, "Value": value, "Scans": scans} | cells)
    return pd.DataFrame(rows)


def _task_plots(scorer: Scorer, cases: pd.DataFrame) -> dict[str, str]:
    drawn: dict[str, str] = {}
    line = plots.Line()
    if scorer.marking.has_curve:
        drawn["missed_cancers"] = plots.missed_cancers({line: scorer.marking})
    if boxes := scorer.detection:
        drawn |= {
            "froc": plots.froc({line: boxes}),
            "precision_recall": plots.precision_recall(boxes),
        }
    if scorer.segmentation:
        drawn["dice_by_size"] = plots.dice_by_size(cases)
    if calls := scorer.diagnosis:
        drawn |= {"confusion": plots.confusion(calls), "calibration": plots.calibration(calls)}
        if calls.has_both_classes:
            drawn["roc"] = plots.roc({line: calls})
    return drawn


def _curve_plots(run: Path) -> dict[str, str]:
    drawn = {}
    for stage, curve in read_curves(run).items():
        validated = [name for name in curve.columns if name in VALIDATION]
        for name in ["loss", *validated]:
            title = "Training loss" if name == "loss" else f"Validation {TITLES[name]}"
            if stage:
                title = f"{stage}: {title}"
            key = "_".join([*stage.lower().split(), "curve", name])
            drawn[key] = plots.per_epoch(title, {name: curve[name]})
    return drawn


def describe_threshold(scoring: Scoring, predictions: Sequence[Prediction]) -> str:
    used = sorted({each.threshold for each in predictions if each.threshold is not None})
    if not used:
        return "The threshold of malignancy is 0.5, since the predictions name none."
    values = ", ".join(f"{value:.3f}" for value in used[:5])
    return f"The threshold of malignancy is {values}, {scoring.threshold_source}."


def _examples(scorer: Scorer, cases: pd.DataFrame) -> dict[str, list[tuple[str, np.ndarray]]]:
    """Draw typical and the worst lesion scans, with captions.

    They are ranked by the mean of box IoU, Dice and the probability of the right class.
    """
    qualities = quality(cases)[cases["size"] > 0].mean(axis=1)
    order = qualities.sort_values(kind="stable").index
    order = cases["group"][order].drop_duplicates().index  # or one frame could fill the page
    if order.empty:
        return {}

    def example(i: int) -> tuple[str, np.ndarray]:
        return _caption(cases, i), draw_comparison(scorer.records[i], scorer.predictions[i])

    middle = max(len(order) - EXAMPLES, 0) // 2
    return {
        "Typical cases": [example(i) for i in order[middle : middle + EXAMPLES]],
        "Worst cases": [example(i) for i in order[:EXAMPLES]],
    }


def _caption(cases: pd.DataFrame, row: int) -> str:
    parts = [cases["source"][row]]
    for column, title in (("box_iou", "box IoU"), ("dice", "Dice")):
        if column in cases:
            parts.append(f"{title} {cases[column][row]:.2f}")
    return ", ".join(parts)
