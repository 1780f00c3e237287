"""A folder, a zip or a table, as the files that a layout reads."""

import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from mmbus.data.dataset import LABELS
from mmbus.errors import MmbusError
from mmbus.io import tables
from mmbus.io.files import visible_files
from mmbus.io.names import ByPath, endings, listed
from mmbus.io.scans import holds_scan
from mmbus.prepare.audit import Kind, Problem
from mmbus.prepare.download import WHERE_TO_GET

MAX_UNPACKED_BYTES = 20 * 2**30
MAX_ENTRIES = 200_000
_LISTS = {*tables.SUFFIXES, ".json"}


class Source:
    """The files below ``folder``. A layout notes here what it finds wrong with them.

    Args:
        index: The one table or JSON file to read, if the user named it.
        labels: What the user's own class names mean.
    """

    def __init__(self, folder: Path, index: Path | None, labels: dict[str, str]) -> None:
        self.folder, self.index = folder, index
        self.labels = {label: label for label in LABELS} | labels
        self.findings: list[Problem] = []
        self.used: set[Path] = set()

    @cached_property
    def files(self) -> list[Path]:
        return list(visible_files(self.folder))

    @cached_property
    def pictures(self) -> list[Path]:
        """The scans and the masks."""
        return [path for path in self.files if holds_scan(path)]

    def lists(self, suffixes: Collection[str]) -> list[Path]:
        files = [self.index] if self.index else self.files
        return [path for path in files if path.suffix.lower() in suffixes]

    def table(self, is_header: Callable[[set[str]], bool]) -> list[tables.Row] | None:
        """Return the rows of the one table that has such a header."""
        found = {
            path.name: rows
            for path in self.lists(tables.SUFFIXES)
            if (rows := tables.read_table(path, is_header)) is not None
        }
        if len(found) > 1:
            raise MmbusError(f"{listed(list(found))} all list scans. Give one as the source.")
        return next(iter(found.values()), None)

    def find(self, name: str, place: str, near: Path | None = None) -> Path | None:
        """Return the picture that a list names at ``place``, from wherever it was written."""
        direct = Path(os.path.normpath((near or self.folder) / name.replace("\\", "/")))
        matches = [direct] if os.path.isfile(direct) else self._by_path.matches(name)  # noqa: PTH113
        # A namesake in another folder is not the missing file: it may be that image's mask.
        if (folder := _folder_of(name)) in self._folders and matches != [direct]:
            matches = [path for path in matches if _folder_of(str(path)) == folder]
        if len(matches) > 1:
            suffix = Path(name).suffix.lower()
            matches = [path for path in matches if path.suffix.lower() == suffix] or matches
        if len(matches) > 1:
            options = " or ".join(map(self.name, matches[:3]))
            raise MmbusError(f"{place}: {name} could be {options}. Give its folder too.")
        self.used.update(matches)
        return matches[0] if matches else None

    def label(self, text: str, place: str) -> str:
        if label := self.labels.get(text.strip().lower()):
            return label
        if not text.strip():
            raise MmbusError(f"{place} has no label.")
        raise MmbusError(
            f"{place}: the label {text!r} is not benign, malignant or normal. Say what each "
            "label means, as in: --labels 0=benign 1=malignant"
        )

    def note(self, kind: Kind, path: Path | str, detail: str = "") -> None:
        self.findings.append(
            Problem(kind, self.name(path) if isinstance(path, Path) else path, detail)
        )

    def note_unused(self) -> None:
        """Note the pictures that no list names, in the folders of those that one does."""
        folders = {path.parent for path in self.used}
        for path in self.pictures:
            if path not in self.used and not (self.index and path.parent not in folders):
                is_mask = re.search("mask|_tumor|_other", self.name(path).lower()[-40:])
                self.note(Kind.NO_IMAGE if is_mask else Kind.UNLISTED, path)

    def name(self, path: Path) -> str:
        """Return a file's path within the source, without folders that enclose all its pictures."""
        inside = path.is_relative_to(self.root)
        return path.relative_to(self.root).as_posix() if inside else path.name

    @cached_property
    def root(self) -> Path:
        """The innermost folder that encloses all pictures, unless that is a class's."""
        parents = {path.parent for path in self.pictures}
        root = Path(os.path.commonpath(parents)) if parents else self.folder
        return root.parent if root.name.lower() in LABELS and root != self.folder else root

    @cached_property
    def _folders(self) -> set[str]:
        return {_folder_of(str(path)) for path in self.pictures}

    @cached_property
    def _by_path(self) -> ByPath[Path]:
        return ByPath((path.relative_to(self.folder).as_posix(), path) for path in self.pictures)


def _folder_of(name: str) -> str:
    return "".join(endings(name)[-2:-1]).partition("/")[0]


@contextmanager
def opened(path: Path, labels: dict[str, str]) -> Iterator[Source]:
    """Yield a source. A zip is unpacked into a temporary folder, which its names can't leave."""
    if not path.exists():
        raise MmbusError(f"{path} does not exist.\n{WHERE_TO_GET}")
    if path.is_dir():
        yield Source(path.resolve(), None, labels)
    elif path.suffix.lower() in _LISTS:
        yield Source(path.parent.resolve(), path.absolute(), labels)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            _unpack(path, Path(temporary, path.stem))
            yield Source(Path(temporary, path.stem), None, labels)


def _unpack(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_ENTRIES:
                raise MmbusError(f"{path} holds over {MAX_ENTRIES:,} files.")
            if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
                raise MmbusError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB.")
            for entry in entries:
                entry.filename = entry.filename.replace("\\", "/")
                archive.extract(entry, folder)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise MmbusError(f"{path} is not a folder, a table or a whole zip: {error}") from error
