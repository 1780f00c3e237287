"""Tables as CSV, Markdown and LaTeX, in which a user's text stays text."""

import re
from pathlib import Path

import pandas as pd

from mmbus.io.files import write_text
from mmbus.report.latex import tabular
from mmbus.report.titles import Value

# A sign starts a formula too, unless the cell is just a number such as -1.5 (-3.0 to +0.2).
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+( \([-+\d. to]+\))?$)")


def write_table(stem: Path, table: pd.DataFrame) -> None:
    """Write ``stem`` with each of the three extensions."""
    write_csv(stem.with_suffix(".csv"), table.astype(str))
    write_text(stem.with_suffix(".md"), _markdown(table))
    write_text(stem.with_suffix(".tex"), tabular(list(table.columns), table.to_numpy().tolist()))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    safe = table.apply(lambda column: column.map(not_formula)).rename(columns=not_formula)
    write_text(path, safe.to_csv(index=False, lineterminator="\n", float_format="%.6g"))


def to_text(table: pd.DataFrame) -> str:
    """Lay a table out for a terminal."""
    rows = _rows(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _rows(table: pd.DataFrame) -> list[list[str]]:
    return [list(map(str, row)) for row in [table.columns, *table.to_numpy()]]


def not_formula(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _markdown(table: pd.DataFrame) -> str:
    head, *body = [list(map(_markdown_cell, row)) for row in [table.columns, *table.to_numpy()]]
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])


def _markdown_cell(cell: object) -> str:
    text = re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(str(cell).split()))
    return f"**{text}**" if isinstance(cell, Value) and cell.is_best else text
