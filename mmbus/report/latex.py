"""Tables for a paper. They need the package booktabs, and no other."""

from collections.abc import Sequence

from mmbus.report.titles import Value

_SMALL_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
_SMALL_GREEK += "sigma tau upsilon phi chi psi omega"
_MATHS = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψω", _SMALL_GREEK.split(), strict=True)),
    **{"Δ": "Delta", "Σ": "Sigma", "Ω": "Omega", "±": "pm", "≤": "leq", "≥": "geq"},
}
_ESCAPES = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"$\\{command}$" for char, command in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def tabular(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """A column of values is centred and kept narrow, with each interval below its value."""
    columns, titles = "", []
    for number, title in enumerate(header):
        has_values = any(isinstance(row[number], Value) for row in rows)
        columns += "c" if has_values else "l"
        titles.append(_on_two_lines(str(title)) if has_values else escape(str(title)))
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _row(titles),
        r"\midrule",
        *(_row([_cell(cell) for cell in row]) for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_ESCAPES)).replace("--", "-{}-{}")


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: object) -> str:
    if not isinstance(cell, Value):
        return escape(str(cell))
    number, interval = (escape(text).replace("-", "$-$") for text in (cell.number, cell.interval))
    if cell.is_best:
        number = rf"\textbf{{{number}}}"
    return _stacked("t", number, rf"{{\scriptsize {interval}}}") if interval else number


def _on_two_lines(title: str) -> str:
    first, _, last = escape(title).rpartition(" ")
    return _stacked("b", first, last) if first else last


def _stacked(alignment: str, upper: str, lower: str) -> str:
    return rf"\begin{{tabular}}[{alignment}]{{@{{}}c@{{}}}}{upper}\\{lower}\end{{tabular}}"
