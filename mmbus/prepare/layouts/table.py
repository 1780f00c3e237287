"""A CSV or Excel table with a row per image, or per mask of an image."""

import re
from collections.abc import Iterable
from pathlib import Path

from mmbus.data.dataset import CLASSES, LABELS
from mmbus.errors import MmbusError
from mmbus.io.tables import Row, Table, split_cell
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import AS_DRAWN, Case
from mmbus.prepare.columns import PATTERNS, by_role, choose_columns, details_of, has_role
from mmbus.prepare.drawings import MaskFile
from mmbus.prepare.labels import whole_number
from mmbus.prepare.patient_column import identifies
from mmbus.prepare.patients import patient_key
from mmbus.prepare.source import Source

_AFTER_NAME = re.compile(r"(\.(?:png|jpe?g|bmp|tiff?|webp))(\s+and\s+|[\s+]+)", re.IGNORECASE)


def find(source: Source) -> Table | None:
    """Return the table that gives the scans' masks or labels."""

    def is_header(names: set[str]) -> bool:
        says_more = has_role("mask", names, source) or has_role("label", names, source)
        return has_role("image", names, source) and says_more

    return source.table(is_header)


def read(source: Source) -> list[Case] | None:
    if not (table := find(source)):
        return None
    chosen = choose_columns(table, source, PATTERNS)
    if "label" not in chosen and _may_hold_labels(table, chosen, source):
        raise MmbusError(
            f"{table.path.name} has no label column. Name it, as in --columns label=Result, or "
            "ignore the table with --format folders. If there are no diagnoses: --columns label="
        )
    cases = read_rows(source, table, by_role(table, chosen, source))
    for case in cases:
        case.patient_is_secret = any(map(identifies, chosen.get("patient", [])))
    return cases


def _may_hold_labels(table: Table, chosen: dict[str, list[str]], source: Source) -> bool:
    """Whether a column without a role has as few values as labels have, or the scans' paths do."""
    if "label" in source.choices.columns:
        return False
    taken = {name for names in chosen.values() for name in names} | set(source.choices.keep)
    spare = (name for name in table.headings if name not in taken)
    if any(len(set(table.values(name))) <= len(LABELS) for name in spare):
        return True
    by_path = source.labels.of_paths(list(source.pairing.scans), source.folder)
    return bool(set(by_path.values()) & set(CLASSES))


def read_rows(source: Source, table: Table, rows: Iterable[Row]) -> list[Case]:
    """Turn rows that are named by role into cases. The published tables are read through this."""
    cases: dict[Path, Case] = {}
    for row in rows:
        if not row["image"]:
            raise MmbusError(f"{row.place} names no image.")
        label = source.labels.of_cell(row["label"], row.place) if "label" in row.cells else AS_DRAWN
        image = source.find_scan(row["image"], row.place, table.path, label)
        masks = _masks(source, table, row, image, label)
        if not image:
            source.note(Kind.MISSING, row["image"], row.place)
            continue
        patient, fold = whole_number(row["patient"]), whole_number(row["fold"])
        case = cases.setdefault(
            image, Case(image, label, [], patient, fold, details_of(row, source))
        )
        is_same_patient = patient_key(case.patient) == patient_key(patient)
        if (case.label, case.fold) != (label, fold) or not is_same_patient:
            raise MmbusError(
                f"{row.place}: {row['image']} is listed before with another label, patient or fold."
            )
        # A file that is not there fails when it is read, and is reported then.
        for path in masks:
            if MaskFile(path) not in case.drawings and (label != "normal" or path.exists()):
                case.drawings.append(MaskFile(path))
    return list(cases.values())


def _masks(source: Source, table: Table, row: Row, image: Path | None, label: str) -> list[Path]:
    """A cell may name several files, between ``&``, ``;``, ``|``, commas or spaces."""
    if "mask" not in row.cells:
        return source.masks_of(image, label) if image else []
    cell = _AFTER_NAME.sub(r"\1&", row["mask"])
    if not cell:
        return []
    # A name may hold such a sign itself, but only if a file's path holds it just as often.
    whole = source.find_mask(cell, row.place, table.path, image, mark_used=False)
    signs = "&;|,\n"
    if whole and all(cell.count(sign) <= str(whole).count(sign) for sign in signs):
        names = [cell]
    else:
        names = [name.strip("[]'\"") for name in split_cell(cell, signs)]
    return [
        source.find_mask(name, row.place, table.path, image) or source.missing(name)
        for name in names
        if name
    ]
