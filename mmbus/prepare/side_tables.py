"""Tables beside another layout, which say whose each scan is, and may give its diagnosis."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from mmbus.data.labels import UNDIAGNOSED
from mmbus.errors import MmbusError
from mmbus.io import tables
from mmbus.io.names import ByPath
from mmbus.io.tables import Table, column_name
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import AS_DRAWN, Case
from mmbus.prepare.choices import BY_FOLDER, NO_PATIENT
from mmbus.prepare.columns import DETAILS, by_role, choose_columns, details_of, has_role
from mmbus.prepare.labels import whole_number
from mmbus.prepare.path_patients import patients_in_paths
from mmbus.prepare.patient_column import identifies, names_patients
from mmbus.prepare.patients import patient_key
from mmbus.prepare.source import Source


def add_side_tables(source: Source, cases: Sequence[Case]) -> None:
    """Give the cases the patients and details of each table that the layout did not read."""
    by_path = ByPath((name, case) for case in cases for name in _names(case))
    had_patients = any(case.patient for case in cases)
    lack_diagnoses = any(case.label in (AS_DRAWN, UNDIAGNOSED) for case in cases)
    roles = (*DETAILS, "label") if lack_diagnoses else DETAILS
    for path in source.lists(tables.SUFFIXES):
        if path in source.used or not (table := _read(source, path)):
            continue
        if key := _key_column(table, by_path, source):
            _add(source, table, key, by_path, roles, had_patients)
        elif not had_patients and not source.choices.patient:
            _check_no_patients(table, source, cases)


def _names(case: Case) -> Iterator[str]:
    """nnU-Net's users list the case ``a``, whose file is ``a_0000.png``."""
    path = case.image.as_posix()
    yield path
    if case.image.parent.name.startswith("imagesT") and "_0000." in case.image.name:
        yield re.sub(r"_0000\.[^/]*$", "", path)


def _read(source: Source, path: Path) -> Table | None:
    wanted = {column_name(source.choices.patient or ""), *source.choices.keep} - {""}

    def is_header(names: set[str]) -> bool:
        is_wanted = wanted & names or any(map(names_patients, names))
        return len(names - {""}) > 1 and bool(is_wanted or has_role("image", names, source))

    if table := source.read_table(path, is_header):
        return table
    try:
        return source.read_table(path, None)
    except MmbusError:
        return None  # text without a header that we know, and with rows of any length


def _key_column(table: Table, by_path: ByPath[Case], source: Source) -> str | None:
    """Return the column that names the most scans.

    One whose heading says that it holds images is preferred. Without such a heading in the table,
    most of a column's cells must name a scan.
    """
    image_columns = [name for name in table.headings if has_role("image", [name], source)]
    for columns in (image_columns, list(table.headings)):
        counts = {name: len(set(filter(by_path.matches, table.values(name)))) for name in columns}
        if not any(counts.values()):
            continue
        best = max(counts, key=lambda name: counts[name])
        mostly_scans = 2 * counts[best] > len(set(table.values(best)))
        if image_columns or mostly_scans:
            return best
    return None


def _add(
    source: Source,
    table: Table,
    key: str,
    by_path: ByPath[Case],
    roles: Sequence[str],
    had_patients: bool,
) -> None:
    """Copy each row's patient and other roles to the case that its ``key`` column names."""
    chosen = choose_columns(table, source, roles, key, find_patient=not had_patients)
    if not chosen and not set(source.choices.keep) & set(table.headings):
        return
    if by_path.matches(table.headings[key]):
        raise MmbusError(f"{table.path.name} has no header. Add one, such as: image,patient")
    for row in by_role(table, chosen | {"image": [key]}, source):
        matches = by_path.matches(row["image"])
        if len(matches) > 1:
            options = " or ".join(source.name(case.image) for case in matches[:3])
            raise MmbusError(
                f"{row.place}: {row['image']} could be {options}. Give its folder too."
            )
        if not matches:
            source.note(Kind.MISSING, row["image"], row.place)
            continue
        case, patient = matches[0], whole_number(row["patient"])
        if patient and case.patient and patient_key(case.patient) != patient_key(patient):
            raise MmbusError(f"{row.place}: {row['image']} is listed before with another patient.")
        if patient:
            case.patient, case.patient_is_secret = patient, identifies(chosen["patient"][0])
        if row["label"]:
            case.label = source.labels.of_cell(row["label"], row.place)
        case.details |= details_of(row, source)


def _check_no_patients(table: Table, source: Source, cases: Sequence[Case]) -> None:
    """A table of patients that can't be joined to the scans would leave them across folds."""
    if any(patients_in_paths(source, cases)):
        return
    if column := next(filter(names_patients, table.headings), None):
        raise MmbusError(
            f"{table.path.name} has the column {table.headings[column]}, but none that names the "
            f"scans. Add a column image, or go on with --patient {BY_FOLDER} if each patient has "
            f"a folder, or with --patient {NO_PATIENT}."
        )
