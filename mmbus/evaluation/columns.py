"""What is known of each scan, from the manifest and a user's table, to stratify or exclude by."""

from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from mmbus.data.dataset import Dataset
from mmbus.errors import MmbusError
from mmbus.evaluation.names import Names
from mmbus.io.names import listed
from mmbus.io.tables import column_name, read_table, split_cell

BLANK = "(blank)"


class Columns:
    """``values[column][id]`` is a set: a cell may hold several, as ``{a&b}`` or ``a&b``."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.values: dict[str, dict[str, set[str]]] = {
            column: {name: {cell} for name, cell in zip(dataset.manifest["id"], cells, strict=True)}
            for column, cells in dataset.manifest.items()
        }

    def join(self, path: Path) -> list[str]:
        """Add a table's columns, keyed by the one that names the most scans. Return notes."""
        table, names = read_table(path), Names(self.dataset.records)
        if not table or not table.headings:
            raise MmbusError(f"{path} holds no table: a header, and a row for each scan.")
        scans = {
            column: [[names.find(name) for name in split_cell(c)] for c in table.values(column)]
            for column in table.headings
        }
        key = max(scans, key=lambda column: len({r.id for row in scans[column] for r in row if r}))
        if not any(any(row) for row in scans[key]):
            raise MmbusError(f"No column of {path} holds this data set's ids or file names.")
        for column, heading in table.headings.items():
            values: dict[str, set[str]] = defaultdict(set)
            for records, cell in zip(scans[key], table.values(column), strict=True):
                for record in filter(None, records):
                    values[record.id] |= set(split_cell(cell))
            name = heading if column_name(heading) == column else column
            self.values[f"table.{name}" if name in self.values else name] = values
        keys = zip(table.values(key), scans[key], strict=True)
        strays = [cell for cell, records in keys if not all(records)]
        notes = [f"Rows of {path.name} that match no scan: {listed(strays)}."] if strays else []
        return notes + [f"{sheet} was not read." for sheet in table.other_sheets]

    def members(self, column: str) -> dict[str, set[str]]:
        """Return the ids under each value of a column. Values that differ in case are one."""
        matches = [name for name in self.values if column_name(name) == column_name(column)]
        if not matches:
            raise MmbusError(
                f"There is no column {column}. Those of the manifest and of a table's header "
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
