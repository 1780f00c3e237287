"""Patients that only the names of folders or files tell."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case
from mmbus.prepare.choices import BY_FOLDER, NO_PATIENT
from mmbus.prepare.source import Source

# Fewer or larger folders are more likely hospitals, scanners or years.
MIN_FOLDERS, MAX_USUAL_SCANS = 4, 30
_NUMBERED = re.compile(r"((?:patient|subject|case|pat|pt|p)[-_ ]?\d+)(?:$|[-_ (])", re.IGNORECASE)
_NOT_PEOPLE = re.compile(
    r"site|hospital|clinic|cent(er|re)|scanner|device|fold|batch|rads|grade|^(20\d\d|part.?\d+)$",
    re.IGNORECASE,
)


def add_path_patients(source: Source, cases: Sequence[Case]) -> None:
    """Give the cases their patients by ``--patient``, or where no table has given any."""
    choice = source.choices.patient
    if choice == NO_PATIENT:
        patients = [""] * len(cases)
    elif choice == BY_FOLDER:
        patients = [_own_folder(source, case) for case in cases]
    elif choice or any(case.patient for case in cases):
        return
    else:
        patients = patients_in_paths(source, cases)
        for name in filter(None, dict.fromkeys(patients)):
            source.note(Kind.PATH_PATIENT, name)
    for case, patient in zip(cases, patients, strict=True):
        case.patient, case.patient_is_secret = patient, not _NUMBERED.fullmatch(patient)


def patients_in_paths(source: Source, cases: Sequence[Case]) -> list[str]:
    """Return each case's patient, or blanks if the names put no two scans together."""
    numbered = [_numbered(source, case) for case in cases]
    if max(Counter(filter(None, numbered)).values(), default=0) > 1:
        return numbered
    folders = [_own_folder(source, case) for case in cases]
    folders = [name if _could_be_id(name) else "" for name in folders]
    sizes = list(Counter(filter(None, folders)).values())
    if len(sizes) >= MIN_FOLDERS and max(sizes) > 1 and statistics.median(sizes) <= MAX_USUAL_SCANS:
        return folders
    return [""] * len(cases)


def _could_be_id(folder: str) -> bool:
    return any(map(str.isdecimal, folder)) and not _NOT_PEOPLE.search(folder)


def _numbered(source: Source, case: Case) -> str:
    """Return ``patient_12`` for patient_12/a.png, and ``P12`` for P12_left.png."""
    matches = map(_NUMBERED.match, Path(source.name(case.image)).parts)
    return next((match[1] for match in matches if match), "")


def _own_folder(source: Source, case: Case) -> str:
    """Return the outermost folder that is not named for a class, a split or a kind of file."""
    folders = Path(source.name(case.image)).parent.parts
    return next((name for name in folders if not source.labels.is_generic(name)), "")
