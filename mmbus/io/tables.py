"""A user's table, from CSV or Excel."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from mmbus.errors import MmbusError

SUFFIXES = {".csv", ".tsv", ".xlsx"}
MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Row:
    """``cells`` are by column name, in lower case and with underscores between words."""

    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_table(path: Path, is_header: Callable[[set[str]], bool]) -> list[Row] | None:
    """Return the filled rows under the first row that ``is_header``, or ``None`` without one."""
    try:
        for lines in _readings(path):
            for start, line in enumerate(lines[:MAX_TITLE_ROWS], 1):
                names = ["_".join(re.findall(r"[^\W_]+", _clean(cell).lower())) for cell in line]
                if is_header(set(names)):
                    return list(_rows(path, names, lines[start:], start + 1))
    except UnicodeDecodeError as error:
        raise MmbusError(f"Cannot read {path}: it is not UTF-8. Save it as CSV UTF-8.") from error
    except (OSError, ValueError, KeyError, csv.Error, zipfile.BadZipFile) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error
    return None


def _readings(path: Path) -> Iterator[list[list[str]]]:
    """Yield each sheet of a workbook, or the text as split by each separator."""
    if path.suffix.lower() == ".xlsx":
        sheets = pd.read_excel(
            path, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
        yield from (sheet.to_numpy().tolist() for sheet in sheets.values())
    else:
        text = path.read_text("utf-8-sig")
        for separator in ",;\t|":
            yield list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))


def _rows(path: Path, names: list[str], lines: list[list[str]], first: int) -> Iterator[Row]:
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise MmbusError(f"{path.name} has two columns named {repeated[0]}.")
    for number, line in enumerate(lines, first):
        cells, place = [_clean(cell) for cell in line], f"{path.name}, row {number}"
        if any(cells[len(names) :]):
            raise MmbusError(f"{place} has more cells than the header. Is a separator unquoted?")
        if any(cells):
            yield Row(place, dict(zip(names, cells, strict=False)))


def _clean(cell: str) -> str:
    return normalize("NFKC", cell).strip()
