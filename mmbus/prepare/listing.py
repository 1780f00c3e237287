"""The cases of all sources, merged, less those that the user leaves out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mmbus.errors import MmbusError
from mmbus.io.names import ByPath, listed
from mmbus.io.tables import column_name
from mmbus.prepare.audit import Kind, Problem
from mmbus.prepare.cases import Case
from mmbus.prepare.choices import BY_FOLDER, DICOM_TAGS, NO_PATIENT, Choices
from mmbus.prepare.labels import whole_number
from mmbus.prepare.layouts import read_cases
from mmbus.prepare.patients import patient_key
from mmbus.prepare.source import opened

# Their patients are numbered from 1, or named by four letters, each in its own hospital.
_PUBLISHED = ("breast", "bus-bra", "bus-uclm")


@dataclass
class Listing:
    """``layouts`` is by the name of each source, and ``folders`` are where their files lie."""

    cases: list[Case] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    layouts: dict[str, str] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)

    def exclude(self, path: Path) -> None:
        """Leave out the images that a file names, one to a line."""
        try:
            names = [line.strip(' \t",;') for line in path.read_text("utf-8-sig").splitlines()]
        except UnicodeDecodeError as error:
            raise MmbusError(f"Cannot read {path}: it is not UTF-8 text.") from error
        known = [case.source for case in self.cases] + [each.source for each in self.problems]
        index = ByPath((source, source) for source in dict.fromkeys(known))
        gone, unclear = set(), []
        for row, name in enumerate(names, 1):
            if not name:
                continue
            matches = index.matches(name)
            if len(matches) == 1:
                gone.add(matches[0])
            else:
                unclear.append(f"{name} (row {row})")
        if unclear:
            raise MmbusError(f"These lines of {path.name} name no single image: {listed(unclear)}")
        self.problems += [Problem(Kind.EXCLUDED, c.source) for c in self.cases if c.source in gone]
        self.cases = [case for case in self.cases if case.source not in gone]


@contextmanager
def listing(paths: Sequence[Path], layout: str | None, choices: Choices) -> Iterator[Listing]:
    """Yield the cases while their files are there. With several sources, each name has its own."""
    merged, columns_found = Listing(), set()
    with ExitStack() as stack:
        for number, path in enumerate(paths, 1):
            source = stack.enter_context(opened(path, choices))
            kind, cases = read_cases(source, layout)
            name = path.resolve().name if path.is_dir() else path.stem
            if name in merged.layouts:
                name = f"{name}-{number}"
            prefix = f"{name}/" if len(paths) > 1 else ""
            if prefix:
                _keep_apart(cases, name, kind)
            merged.cases += cases
            merged.problems += [f._replace(source=prefix + f.source) for f in source.problems]
            merged.layouts[name] = kind
            merged.folders.append(source.folder)
            columns_found |= source.columns_found
        _check_columns(choices, columns_found)
        _unify_sites(merged.cases)
        yield merged


def _keep_apart(cases: Sequence[Case], name: str, layout: str) -> None:
    """Mark the cases of one source, so that no file or patient is taken for another source's."""
    for case in cases:
        case.source = f"{name}/{case.source}"
        case.details["collection"] = name
        if case.patient and layout in _PUBLISHED:
            case.patient = f"{layout}:{case.patient}"


def _unify_sites(cases: Sequence[Case]) -> None:
    """Write each site as it is first written: "Oslo" and "OSLO" are one hospital."""
    spellings: dict[str, str] = {}
    for case in cases:
        if site := case.details.get("site"):
            case.details["site"] = spellings.setdefault(patient_key(whole_number(site)), site)


def _check_columns(choices: Choices, found: set[str]) -> None:
    """A misspelt column must not pass for a table that lacks it."""
    asked = {"--keep": list(choices.keep), "--columns": list(choices.columns.values())}
    if choices.patient and choices.patient not in (NO_PATIENT, BY_FOLDER, *DICOM_TAGS):
        asked["--patient"] = [column_name(choices.patient)]
    for flag, names in asked.items():
        if missing := [name for name in names if name and name not in found]:
            raise MmbusError(f"{flag}: no table that lists the scans has {listed(missing)}.")
