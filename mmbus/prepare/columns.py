"""Which column of a table has which role. Where that is not clear, the user is asked."""

import re
from collections.abc import Iterable
from dataclasses import replace

from mmbus.errors import MmbusError
from mmbus.io.names import endings, listed
from mmbus.io.tables import Row, Table, column_name
from mmbus.prepare.audit import Kind
from mmbus.prepare.patient_column import patient_column
from mmbus.prepare.source import Source

_FILE = r"(_?(path|file|name|file_?name|file_?path)s?)?"
PATTERNS = {
    "image": rf"(image|img|scan)s?{_FILE}|file_?(name|path)?|path",
    "mask": rf"masks?{_FILE}(_?\d+)?",
    "label": r"label|class|classification|diagnosis|pathology",
    "fold": r"fold|split",
    "site": r"site",
    "birads": r"bi_?rads",
    "device": r"device|scanner",
    "pixel_mm": r"pixel_mm",
}
DETAILS = ("site", "birads", "device", "pixel_mm")
_MANIFEST = r"id|source|label|group|fold|image|width|height|hash|duplicates|patient|collection|site"
_BODY_SITE = re.compile(
    r"\b(left|right|bilateral|upper|lower|inner|outer|axill\w+|\w*areolar|o.?clock|[ul][oi]q)\b"
    r"|^(l|r|lt|rt|\d+:\d+)$",
    re.IGNORECASE,
)


def has_role(role: str, names: Iterable[str], source: Source) -> bool:
    """Whether one of these column names could have a role."""
    if role in source.choices.columns:
        return source.choices.columns[role] in set(names) - {""}
    return any(re.fullmatch(PATTERNS[role], name) for name in names)


def choose_columns(
    table: Table, source: Source, roles: Iterable[str], key: str = "", find_patient: bool = True
) -> dict[str, list[str]]:
    """Return the columns of each of these roles that has any, and of the patient.

    Only masks can be in more than one column. ``key`` names the scans, if no role does.
    """
    chosen = {role: names for role in roles if (names := _columns(role, table, source))}
    taken = {name for names in chosen.values() for name in names}
    # Rows about one scan, such as one for each of its masks, are no sign of a patient.
    scans = _one_row_per_scan(table, key or chosen["image"][0])
    if find_patient and (patient := patient_column(scans, source, taken)):
        chosen["patient"] = [patient]
    return chosen


def _one_row_per_scan(table: Table, key: str) -> Table:
    """Keep each scan's first row. They come in the order of the scans' last rows."""
    first_rows = {row[key]: row for row in reversed(table.rows)}
    return replace(table, rows=list(reversed(first_rows.values())))


def by_role(table: Table, chosen: dict[str, list[str]], source: Source) -> list[Row]:
    """Return the rows with their cells named by role, and note the columns that are passed over."""
    used = {name for names in chosen.values() for name in names} | set(source.choices.keep)
    for name, heading in table.headings.items():
        if name not in used:
            source.note(Kind.COLUMN, heading, table.path.name)
    for sheet in table.other_sheets:
        source.note(Kind.TABLE, sheet)
    source.used.add(table.path)
    kept = [name for name in source.choices.keep if name in table.headings]
    rows = []
    for row in table.rows:
        cells = {f"keep:{name}": row[name] for name in kept}
        for role, names in chosen.items():
            cells[role] = "&".join(row[name] for name in names if row[name])  # as for two masks
        rows.append(Row(row.place, cells))
    return rows


def details_of(row: Row, source: Source) -> dict[str, str]:
    """Return the further columns of the manifest, from a row that is named by role."""
    details = {}
    for name in source.choices.keep:
        if f"keep:{name}" in row.cells:
            source.columns_found.add(name)
            is_taken = re.fullmatch(rf"{_MANIFEST}|part_.*", name)
            details[f"table_{name}" if is_taken else name] = row[f"keep:{name}"]
    details |= {name: row[name] for name in DETAILS if row[name]}
    if size := details.get("pixel_mm"):
        if not re.fullmatch(r"\d*[.,]?\d+([eE]-?\d+)?", size):
            raise MmbusError(f"{row.place}: pixel_mm is {size!r}, which is not a number.")
        details["pixel_mm"] = f"{float(size.replace(',', '.')):.6g}"
    return details


def _columns(role: str, table: Table, source: Source) -> list[str]:
    """Return the columns of a role: the one that the user names, or else by the headings."""
    if (given := source.choices.columns.get(role)) is not None:
        source.columns_found.update({given} & set(table.headings))
        return [given] if given in table.headings else []
    names = {name: column_name(heading) for name, heading in table.headings.items()}
    fitting = [name for name, plain in names.items() if re.fullmatch(PATTERNS[role], plain)]
    if role == "site":
        # The site of a lesion is no hospital: it would make two patients of a woman's two breasts.
        fitting = [name for name in fitting if not any(map(_BODY_SITE.search, table.values(name)))]
    unnumbered = [name for name in fitting if not name[-1].isdigit()]
    if role == "mask" and len(unnumbered) <= 1:
        return fitting  # mask, mask_2 and mask_3 are several masks of a scan, not rivals
    fitting = [name for name in fitting if names[name] == role] or fitting
    if role == "label":
        fitting = [name for name in fitting if _holds_labels(table, name, source)] or fitting[:1]
    if len({_meaning(role, table.values(name), source) for name in fitting}) > 1:
        raise MmbusError(
            f"{table.path.name} has several columns that could be the {role}, and they differ: "
            f"{listed(fitting)}. Choose one, as in: --columns {role}={fitting[0]}"
        )
    # Of a file's name and its path, the path says more.
    return sorted(fitting, key=lambda name: len("".join(table.values(name))))[-1:]


def _holds_labels(table: Table, column: str, source: Source) -> bool:
    return all(map(source.labels.meaning, table.values(column)))


def _meaning(role: str, values: list[str], source: Source) -> tuple[str | None, ...]:
    """Return what a column says, to tell whether two columns say the same in other words."""
    if role == "label":
        return tuple(map(source.labels.meaning, values))
    return tuple(endings(value)[-1] if endings(value) else "" for value in values)
