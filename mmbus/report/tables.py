"""Tables as CSV, Markdown and LaTeX, in which a user's text stays text."""

import re
from pathlib import Path

import pandas as pd

from mmbus.io.files import write_text

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]+( \([-+\d. to]+\))?$)")
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "\n": " ",
}


def write_table(stem: Path, table: pd.DataFrame) -> None:
    """Write ``stem`` with each of the three extensions."""
    rows = _rows(table)
    write_csv(stem.with_suffix(".csv"), table)
    write_text(stem.with_suffix(".md"), _markdown(rows))
    write_text(stem.with_suffix(".tex"), _latex(rows))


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


def _markdown(rows: list[list[str]]) -> str:
    head, *body = [
        [re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(cell.split())) for cell in row]
        for row in rows
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])


def _latex(rows: list[list[str]]) -> str:
    escapes = str.maketrans(_LATEX)
    head, *body = [" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows]
    begin = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
