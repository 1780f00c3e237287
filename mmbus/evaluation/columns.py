"""What is known of each scan, from the manifest and a user's table, to stratify or exclude by."""

import io
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from mmbus.data.dataset import Dataset
from mmbus.errors import MmbusError
from mmbus.evaluation.names import Names
from mmbus.io.names import listed

BLANK = "(blank)"
_EXPECTED = "It must be UTF-8 CSV whose first line is the header."


class Columns:
    """``values[column][id]`` is a set: a cell may hold several, as ``{a&b}`` or ``a&b``."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.values: dict[str, dict[str, set[str]]] = {
            column: {name: {cell} for name, cell in zip(dataset.manifest["id"], cells, strict=True)}
            for column, cells in dataset.manifest.items()
        }

    def join(self, path: Path) -> list[str]:
        """Add a CSV file's columns, keyed by the one that names the most scans. Return notes."""
        table, names = _read_table(path), Names(self.dataset.records)
        scans = {
            column: [[names.find(name) for name in _split(cell)] for cell in cells]
            for column, cells in table.items()
        }
        key = max(scans, key=lambda column: len({r.id for row in scans[column] for r in row if r}))
        if not any(any(row) for row in scans[key]):
            raise MmbusError(f"No column of {path} holds this data set's ids or file names.")
        for column, cells in table.items():
            values: dict[str, set[str]] = defaultdict(set)
            for records, cell in zip(scans[key], cells, strict=True):
                for record in filter(None, records):
                    values[record.id] |= set(_split(cell))
            self.values[f"table.{column}" if column in self.values else column] = values
        strays = [cell for cell, row in zip(table[key], scans[key], strict=True) if not all(row)]
        return [f"Rows of {path.name} that match no scan: {listed(strays)}."] if strays else []

    def members(self, column: str) -> dict[str, set[str]]:
        """Return the ids under each value of a column. Values that differ in case are one."""
        matches = [name for name in self.values if name.lower() == column.lower()]
        if not matches:
            raise MmbusError(
                f"There is no column {column}. Those of the manifest and of a table's first line "
                f"are: {', '.join(self.values)}"
            )
        cells, members = self.values[column if column in matches else matches[0]], defaultdict(set)
        for record in self.dataset.records:
            for value in cells.get(record.id) or {BLANK}:
                members[value.lower()].add(record.id)
        return dict(sorted(members.items()))

    def matching(self, condition: str) -> set[str]:
        """Return the ids that meet ``COLUMN=VALUE``, or that have anything in ``COLUMN``."""
        column, equals, value = normalize("NFKC", condition).partition("=")
        members = self.members(column)
        if not equals:
            return {name for key, ids in members.items() if key != BLANK for name in ids}
        if value.lower() not in members:
            raise MmbusError(f"No scan has {condition}. The values are: {listed(list(members))}")
        return members[value.lower()]


def _split(cell: str) -> list[str]:
    return [part.strip() for part in cell.strip().strip("{}").split("&") if part.strip()]


def _read_table(path: Path) -> pd.DataFrame:
    """pandas would take any letter for the separator of a list with one column."""
    try:
        text = normalize("NFKC", path.read_text("utf-8-sig")).strip()
        separator = max(",;\t", key=text.partition("\n")[0].count)
        table = pd.read_csv(io.StringIO(text), sep=separator, dtype=str, na_filter=False)
    except (OSError, ValueError) as error:
        raise MmbusError(f"Cannot read {path}: {str(error).strip()}. {_EXPECTED}") from error
    if not isinstance(table.index, pd.RangeIndex):
        raise MmbusError(f"The rows of {path} are longer than its first line. {_EXPECTED}")
    return table.rename(columns=str.strip)
