"""Subgroups of scans that are also scored on their own. ``strata[column][value]`` holds ids."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mmbus.data.dataset import Dataset, Record
from mmbus.errors import MmbusError
from mmbus.evaluation.columns import Columns

MAX_VALUES = 30
SITE = "site"
Strata = dict[str, dict[str, set[str]]]


def by_columns(columns: Columns, names: Sequence[str]) -> Strata:
    strata = {name: columns.members(name) for name in names}
    for name, values in strata.items():
        if len(values) > MAX_VALUES:
            raise MmbusError(f"The column {name} has over {MAX_VALUES} values to stratify by.")
    return strata


def by_flags(dataset: Dataset, by: Sequence[str], table: Path | None) -> tuple[Strata, list[str]]:
    """Return the strata that ``--by`` and ``--table`` ask for, and notes on the table."""
    columns = Columns(dataset)
    notes = columns.join(table) if table else []
    return by_columns(columns, by), notes


def by_site(records: Sequence[Record]) -> Strata:
    """A pooled metric can hide a site at which a model fails, so several sites are always shown."""
    sites = sorted({record.site for record in records})
    if len(sites) < 2:
        return {}
    return {SITE: {site: {r.id for r in records if r.site == site} for site in sites}}


def by_class_and_size(cases: pd.DataFrame) -> Strata:
    """Sizes are in millimetres. Lesions in scans without a pixel size get thirds of their own."""
    lesions = cases[cases["size"] > 0]
    sizes = lesions.set_index("id").reindex(columns=["size", "size_mm"])
    in_pixels = sizes["size"][sizes["size_mm"].isna()]
    return {
        "class": {label: set(scans["id"]) for label, scans in cases.groupby("label")},
        "lesion size": _thirds(sizes["size_mm"].dropna(), "mm", 1) | _thirds(in_pixels, "px", 0),
    }


def _thirds(sizes: pd.Series, unit: str, digits: int) -> dict[str, set[str]]:
    third = (3 * sizes.rank(method="min", pct=True) - 1e-9).astype(int)
    thirds = defaultdict(set)
    for _, some in sizes.groupby(third):
        thirds[f"{some.min():.{digits}f} to {some.max():.{digits}f} {unit}"].update(some.index)
    return dict(thirds)
