"""A user's table, from CSV, text or Excel. Every command reads tables through this."""

import csv
import io
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from mmbus.errors import MmbusError

WORKBOOKS = {".xlsx", ".xlsm", ".xls"}
UNSUPPORTED = {".ods", ".xlsb", ".numbers"}
SUFFIXES = {".csv", ".tsv", ".txt", *WORKBOOKS, *UNSUPPORTED}
MAX_TITLE_ROWS = 20
Lines = list[list[str]]
IsHeader = Callable[[set[str]], bool]


@dataclass(frozen=True)
class Row:
    """``cells`` are by :func:`column_name`."""

    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


@dataclass
class Table:
    """``headings`` has each column's heading as it was written, by the column's name.

    ``other_sheets`` names the sheets of a workbook that are filled, and not part of this table.
    """

    path: Path
    headings: dict[str, str]
    rows: list[Row]
    other_sheets: list[str] = field(default_factory=list)

    def values(self, column: str) -> list[str]:
        return [row[column] for row in self.rows]


def read_table(path: Path, is_header: IsHeader | None = None) -> Table | None:
    """Return the filled rows under the header, or ``None`` if there are none.

    The header is the first row whose column names pass ``is_header``, or by default the first that
    is as wide as the rest. Of a workbook, it reads the longest such sheet and those with the
    same header.
    """
    if path.suffix.lower() in UNSUPPORTED:
        raise MmbusError(f"Cannot read {path}. Save it as .xlsx or as CSV UTF-8.")
    if path.suffix.lower() not in WORKBOOKS:
        readings = (_table(path, path.name, lines, is_header) for lines in _split_text(path))
        return next(filter(None, readings), None)
    return _read_workbook(path, is_header)


def column_name(heading: str) -> str:
    """Return a heading in lower case, with underscores between its words."""
    return "_".join(re.findall(r"[^\W_]+", _clean(heading).lower()))


def split_cell(cell: str, separators: str = "&") -> list[str]:
    """Return the values of a cell that may hold several, as ``a&b`` or ``{a&b}``."""
    parts = re.split(f"[{separators}]", cell.strip().strip("{}"))
    return [part.strip() for part in parts if part.strip()]


def _read_workbook(path: Path, is_header: IsHeader | None) -> Table | None:
    sheets = _read_sheets(path)
    places = {
        name: f"{path.name}, sheet {name}" if len(sheets) > 1 else path.name for name in sheets
    }
    found = {places[name]: _table(path, places[name], sheets[name], is_header) for name in sheets}
    largest = max(filter(None, found.values()), key=lambda table: len(table.rows), default=None)
    if not largest:
        return None
    whole = Table(path, largest.headings, [])
    for place, table in found.items():
        if table and table.headings.keys() == whole.headings.keys():
            whole.rows += table.rows
        else:
            whole.other_sheets.append(place)
    return whole


def _read_sheets(path: Path) -> dict[str, Lines]:
    try:
        sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False)
    except Exception as error:  # each format's reader has its own errors
        raise MmbusError(f"Cannot read {path}: {error}") from error
    # A cell with an error arrives as NaN.
    return {name: s.fillna("#N/A").to_numpy().tolist() for name, s in sheets.items() if s.size}


def _split_text(path: Path) -> list[Lines]:
    """Return the text as split by each separator, starting with the one that splits most lines."""
    is_txt = path.suffix.lower() == ".txt"
    try:
        text = path.read_text("utf-8-sig")
        readings = [
            list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
            for separator in ",;\t|" + " " * is_txt
        ]
    except UnicodeDecodeError as error:
        raise MmbusError(f"Cannot read {path}: it is not UTF-8. Save it as CSV UTF-8.") from error
    except (OSError, csv.Error) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error
    if is_txt:
        readings = [lines for lines in readings if not _is_prose(lines)]
    return sorted(readings, key=lambda lines: -sum(len(line) > 1 for line in lines))


def _is_prose(lines: Lines) -> bool:
    """Unlike a table's, its lines differ in their number of cells."""
    widths = Counter(len(line) for line in lines if line)
    return max(widths.values(), default=0) < 0.7 * widths.total()


def _table(path: Path, place: str, lines: Lines, is_header: IsHeader | None) -> Table | None:
    start = _header_index(lines, is_header)
    if start is None:
        return None
    names = list(_unique_names(lines[start]))
    rows = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        cells = [_clean(cell) for cell in line]
        if any(cells[len(names) :]):
            raise MmbusError(
                f"{place}, row {number} has more cells than the header. Is a separator unquoted?"
            )
        is_header_again = line == lines[start]
        if any(cells) and not is_header_again:
            rows.append(Row(f"{place}, row {number}", dict(zip(names, cells, strict=False))))
    headings = {name: _clean(cell) for name, cell in zip(names, lines[start], strict=True) if name}
    return Table(path, headings, rows) if rows else None


def _header_index(lines: Lines, is_header: IsHeader | None) -> int | None:
    top = lines[:MAX_TITLE_ROWS]
    if is_header:
        fits = [is_header({column_name(cell) for cell in line}) for line in top]
    else:
        widths = [max((n for n, cell in enumerate(line, 1) if cell), default=0) for line in top]
        usual = statistics.median_high([width for width in widths if width > 1] or [1])
        fits = [width >= usual for width in widths]
    return fits.index(True) if any(fits) else None


def _unique_names(header: list[str]) -> Iterator[str]:
    """A second column with the heading ``label`` is ``label_2``."""
    seen = Counter[str]()
    for name in map(column_name, header):
        seen[name] += 1
        yield f"{name}_{seen[name]}" if name and seen[name] > 1 else name


def _clean(cell: str) -> str:
    return normalize("NFKC", cell).strip()
