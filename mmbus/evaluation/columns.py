"""What is known of each scan, from the manifest and a user's table, to stratify or exclude by."""

from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from mmbus.data.dataset import Dataset, Record
from mmbus.errors import MmbusError
from mmbus.evaluation.names import Names
from mmbus.io.names import listed
from mmbus.io.tables import column_name, read_table, split_cell

BLANK = "(blank)"
Row = list[Record | None]  # the scans that one cell names, with None for a name that matches none


class Columns:
    """``values[column][id]`` is a set: a cell may hold several, as ``{a&b}`` or ``a&b``."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.values: dict[str, dict[str, set[str]]] = {}
        ids = dataset.manifest["id"]
        for column, cells in dataset.manifest.items():
            self.values[column] = {id_: {cell} for id_, cell in zip(ids, cells, strict=True)}

    def join(self, path: Path) -> list[str]:
        """Add a table's columns, keyed by the one that names the most scans. Return notes."""
        table = read_table(path)
        if not table or not table.headings:
            raise MmbusError(f"{path} holds no table: a header, and a row for each scan.")
        names = Names(self.dataset.records)
        scans_in = {column: _scans_of(table.values(column), names) for column in table.headings}
        key = max(scans_in, key=lambda column: _count_distinct(scans_in[column]))
        rows = scans_in[key]
        if not _count_distinct(rows):
            raise MmbusError(f"No column of {path} holds this data set's ids or file names.")

        for column, heading in table.headings.items():
            name = heading if column_name(heading) == column else column
            if name in self.values:
                name = f"table.{name}"
            self.values[name] = _values_by_scan(rows, table.values(column))

        notes = []
        strays = [cell for cell, row in zip(table.values(key), rows, strict=True) if not all(row)]
        if strays:
            notes.append(f"Rows of {path.name} that match no scan: {listed(strays)}.")
        return notes + [f"{sheet} was not read." for sheet in table.other_sheets]

    def members(self, column: str) -> dict[str, set[str]]:
        """Return the ids under each value of a column. Values that differ in case are one."""
        cells = self.values[self._find_column(column)]
        members = defaultdict(set)
        for record in self.dataset.records:
            for value in cells.get(record.id) or {BLANK}:
                members[value.lower()].add(record.id)
        return dict(sorted(members.items()))

    def _find_column(self, column: str) -> str:
        """Return the column of exactly this name, or else the first that is spelt alike."""
        if column in self.values:
            return column
        for name in self.values:
            if column_name(name) == column_name(column):
                return name
        raise MmbusError(
            f"There is no column {column}. Those of the manifest and of a table's header "
            f"are: {', '.join(self.values)}"
        )

    def matching(self, condition: str) -> set[str]:
        """Return the ids that meet ``COLUMN=VALUE``, or that have anything in ``COLUMN``."""
        column, equals, value = normalize("NFKC", condition).partition("=")
        members = self.members(column)
        if not equals:
            return {name for key, ids in members.items() if key != BLANK for name in ids}
        if value.lower() not in members:
            raise MmbusError(f"No scan has {condition}. The values are: {listed(list(members))}")
        return members[value.lower()]


def _scans_of(cells: list[str], names: Names) -> list[Row]:
    return [[names.find(name) for name in split_cell(cell)] for cell in cells]


def _count_distinct(rows: list[Row]) -> int:
    return len({record.id for row in rows for record in row if record})


def _values_by_scan(rows: list[Row], cells: list[str]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for row, cell in zip(rows, cells, strict=True):
        for record in row:
            if record:
                values[record.id].update(split_cell(cell))
    return values
