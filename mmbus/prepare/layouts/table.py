"""A CSV or Excel table with a row per image, or per mask of an image."""

import re
from collections.abc import Iterable
from pathlib import Path

from mmbus.errors import MmbusError
from mmbus.io.tables import Row
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case, mask_files
from mmbus.prepare.source import Source

_FILE = r"(_?(path|file|name|file_?name))?"
COLUMNS = {
    "image": rf"(image|img|scan){_FILE}|file_?(name|path)?|path",
    "mask": rf"masks?{_FILE}",
    "label": r"label|class|classification|diagnosis|pathology",
    "patient": r"(patient|subject|case)(_?id)?",
    "fold": r"fold|split",
    "birads": r"bi_?rads",
    "device": r"device|scanner",
    "pixel_mm": r"pixel_mm",
}
_DETAILS = ("birads", "device", "pixel_mm")


def read(source: Source) -> list[Case] | None:
    rows = source.table(lambda names: "image" in _roles(names) and len(_roles(names)) > 1)
    if not rows:
        return None
    roles = _roles(name for row in rows for name in row.cells)
    # Passing over such a table in silence would lose its patients.
    if missing := [role for role in ("mask", "label") if role not in roles]:
        raise MmbusError(
            f"{rows[0].place}: the table has no {missing[0]} column. Add one, or ignore the table "
            "with --format folders."
        )
    return read_rows(source, (Row(r.place, {k: r[v] for k, v in roles.items()}) for r in rows))


def read_rows(source: Source, rows: Iterable[Row]) -> list[Case]:
    """Turn rows with the ``COLUMNS`` into cases. The published tables are read through this too."""
    cases: dict[Path, Case] = {}
    for row in rows:
        if not row["image"]:
            raise MmbusError(f"{row.place} names no image.")
        label, image = source.label(row["label"], row.place), source.find(row["image"], row.place)
        masks = _masks(source, row)
        if not image:
            source.note(Kind.MISSING, row["image"], row.place)
            continue
        details = {name: row[name] for name in _DETAILS if row[name]}
        if size := details.get("pixel_mm"):
            if not re.fullmatch(r"\d*[.,]?\d+([eE]-?\d+)?", size):
                raise MmbusError(f"{row.place}: pixel_mm is {size!r}, which is not a number.")
            details["pixel_mm"] = size.replace(",", ".")
        patient, fold = (re.sub(r"^(\d+)[.,]0+$", r"\1", row[name]) for name in ("patient", "fold"))
        case = cases.setdefault(image, Case(image, label, [], patient, fold, details))
        if (case.label, case.patient, case.fold) != (label, patient, fold):
            raise MmbusError(
                f"{row.place}: {row['image']} is listed before with another label, patient or fold."
            )
        # A file that is not there fails when it is read, and is reported as unreadable.
        case.drawings += mask_files([path for path in masks if label != "normal" or path.exists()])
    return list(cases.values())


def _masks(source: Source, row: Row) -> list[Path]:
    """A cell may name several files, between ``&``, ``;`` or ``|``."""
    if row["mask"] and (whole := source.find(row["mask"], row.place)):
        return [whole]
    names = [name.strip() for name in re.split("[&;|]", row["mask"]) if name.strip()]
    return [source.find(name, row.place) or source.folder / name for name in names]


def _roles(names: Iterable[str]) -> dict[str, str]:
    """Return the column for each role. One named as the role itself wins."""
    ordered = sorted(names, key=lambda name: name in COLUMNS)
    return {role: n for n in ordered for role, rule in COLUMNS.items() if re.fullmatch(rule, n)}
