"""The tables and plots that set models side by side, for ``compare`` and for ``study``."""

from collections.abc import Sequence, Set
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from mmbus.evaluation.comparison import Estimates, ScoredModel, differences_from_first
from mmbus.evaluation.strata import SITE, Strata
from mmbus.report import plots
from mmbus.report.titles import LOWER_IS_BETTER, NOT_MEASURED, TITLES, Value, p_value

Cells = dict[str, Value]
SECTIONS = {
    "sites": ("Each site", "The best value at each site is bold."),
    "significance": (
        "Differences from the first model",
        "Each difference is paired, on the scans that both models have. Its two-sided p-value "
        "takes a patient with any duplicates as one unit, and Holm's correction is over the "
        "models, for each metric. Both cover the choice of scans, not the luck of a training run.",
    ),
    "strata": ("Strata", "The best value in each stratum is bold."),
}


@dataclass(frozen=True)
class Stratum:
    """``scans`` and ``metrics`` have an item for each model."""

    by: str
    value: str
    scans: list[int]
    metrics: list[Estimates]


class Comparison:
    """All that is measured of some models. Each list has an item for each model."""

    def __init__(self, models: Sequence[ScoredModel], strata: Strata) -> None:
        self.models = models
        self.names = [model.name for model in models]
        self.metrics = [model.estimates() for model in models]
        self.differences = differences_from_first(models)
        self.strata = [
            self._stratum(by, value, ids)
            for by, values in strata.items()
            for value, ids in values.items()
            if any(model.count(ids) for model in models)
        ]

    def _stratum(self, by: str, value: str, ids: Set[str]) -> Stratum:
        scans = [model.count(ids) for model in self.models]
        return Stratum(by, value, scans, [model.estimates(ids) for model in self.models])

    def measured(self, names: Sequence[str]) -> list[str]:
        """Return those of some metrics that any model has a value of."""
        return [
            name
            for name in names
            if any(name in each and each[name].value is not None for each in self.metrics)
        ]

    def table(self, columns: Sequence[dict[str, Any]]) -> pd.DataFrame:
        rows = zip(self.names, columns, strict=True)
        return pd.DataFrame({"Model": name} | cells for name, cells in rows)

    def details(self, metrics: Sequence[str]) -> dict[str, pd.DataFrame]:
        """Return the tables of ``SECTIONS`` that have any rows."""
        per_stratum = self.measured(["sensitivity", "specificity"])
        per_stratum = list(dict.fromkeys([*metrics, *per_stratum]))
        sites = [stratum for stratum in self.strata if stratum.by == SITE]
        others = [stratum for stratum in self.strata if stratum.by != SITE]
        tables = {
            "sites": [
                {"Site": site.value} | row
                for site in sites
                for row in self._stratum_rows(site, per_stratum)
            ],
            "significance": [row for name in metrics for row in self._significance_rows(name)],
            "strata": [
                {"By": stratum.by, "Value": stratum.value} | row
                for stratum in others
                for row in self._stratum_rows(stratum, per_stratum)
            ],
        }
        return {name: pd.DataFrame(rows) for name, rows in tables.items() if rows}

    def _stratum_rows(self, stratum: Stratum, metrics: Sequence[str]) -> list[dict[str, Any]]:
        rows = zip(self.names, stratum.scans, with_best(stratum.metrics, metrics), strict=True)
        return [{"Model": name, "Scans": scans} | cells for name, scans, cells in rows]

    def _significance_rows(self, name: str) -> list[dict[str, Any]]:
        if len(self.models) < 2:
            return []
        rows = []
        values = with_best(self.metrics, [name])
        for model, value, differences in zip(self.names, values, self.differences, strict=True):
            row = {
                "Metric": TITLES[name],
                "Model": model,
                "Value": value[TITLES[name]].on_one_line(),
            }
            row |= {"Difference": "", "p": "", "p (Holm)": ""}
            if (found := differences.get(name)) and found.estimate.value is not None:
                row["Difference"] = Value.of(name, found.estimate, "+").on_one_line()
                row["p"], row["p (Holm)"] = p_value(found.p), p_value(found.p_holm)
            rows.append(row)
        return rows

    def plots(self) -> dict[str, str]:
        """Draw all models' curves together."""
        marking, boxes, calls = {}, {}, {}
        for number, model in enumerate(self.models):
            if not model.repeats:
                continue
            scorer, line = model.first, plots.Line(model.name, number)
            if scorer.marking.malignant.any() and scorer.marking.normal.any():
                marking[line] = scorer.marking
            if scorer.detection and scorer.detection.has_lesion.any():
                boxes[line] = scorer.detection
            if scorer.diagnosis and scorer.diagnosis.has_both_classes:
                calls[line] = scorer.diagnosis
        wanted = {
            "missed_cancers": (plots.missed_cancers, marking),
            "froc": (plots.froc, boxes),
            "roc": (plots.roc, calls),
        }
        return {name: draw(tasks) for name, (draw, tasks) in wanted.items() if tasks}

    def as_json(self, number: int) -> dict[str, Any]:
        """Return all metrics of one model, whichever the tables show."""
        differences = self.differences[number]
        return {
            "metrics": _plain(self.metrics[number]),
            "difference": _plain({name: each.estimate for name, each in differences.items()}),
            "p_values": {
                name: {"p": each.p, "holm": each.p_holm} for name, each in differences.items()
            },
            "strata": [
                {
                    "by": stratum.by,
                    "value": stratum.value,
                    "scans": stratum.scans[number],
                    "metrics": _plain(stratum.metrics[number]),
                }
                for stratum in self.strata
            ],
        }


def cells_of(metrics: Estimates, names: Sequence[str], sign: str = "") -> Cells:
    """Return one model's cells, by the titles of their columns."""
    return {
        TITLES[name]: Value.of(name, metrics[name], sign)
        if name in metrics
        else Value(NOT_MEASURED)
        for name in names
    }


def with_best(models: Sequence[Estimates], names: Sequence[str]) -> list[Cells]:
    """Return each model's cells. Where two or more have a value, all that tie for best are bold."""
    rows = [cells_of(metrics, names) for metrics in models]
    for name in names:
        title = TITLES[name]
        measured = [
            row
            for row, metrics in zip(rows, models, strict=True)
            if name in metrics and metrics[name].value is not None
        ]
        if len(measured) < 2:
            continue
        printed = [float(row[title].number) for row in measured]
        best = min(printed) if name in LOWER_IS_BETTER else max(printed)
        for row, value in zip(measured, printed, strict=True):
            row[title] = replace(row[title], is_best=value == best)
    return rows


def _plain(metrics: Estimates) -> dict[str, Any]:
    return {name: asdict(each) for name, each in metrics.items()}
