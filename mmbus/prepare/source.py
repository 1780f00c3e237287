"""A folder, a zip or a table, as the files that a layout reads."""

import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from mmbus.data.dataset import LABELS
from mmbus.errors import MmbusError
from mmbus.io import tables
from mmbus.io.dicom_segments import Header, read_header
from mmbus.io.files import visible_files
from mmbus.io.label_maps import itksnap_classes
from mmbus.io.mask_names import Pairing, pair_masks
from mmbus.io.names import listed
from mmbus.io.scans import holds_scan
from mmbus.prepare.audit import Kind, Problem
from mmbus.prepare.choices import Choices
from mmbus.prepare.dicom_masks import pair_segmentations
from mmbus.prepare.download import WHERE_TO_GET
from mmbus.prepare.finder import Finder
from mmbus.prepare.labels import Labels

MAX_UNPACKED_BYTES = 20 * 2**30
MAX_ENTRIES = 200_000
_LISTS = {*tables.SUFFIXES, ".json", ".yaml", ".yml"}
_LIST_FOLDER = re.compile(r"annotations?|anns?|labels?|coco|json|tables?|meta(data)?", re.I)
_ABOUT = re.compile(r"read.?me|licen[cs]e|copying|citation", re.I)


class Source:
    """The files below ``folder``. A layout notes here what it finds wrong with them.

    ``index`` is the one table or JSON file to read, if the user named it. ``columns_found`` has
    the columns that the user asked for and a table had.
    """

    def __init__(self, folder: Path, index: Path | None, choices: Choices) -> None:
        self.folder, self.index, self.choices = folder, index, choices
        self.labels = Labels(choices.labels)
        self.problems: list[Problem] = []
        self.used: set[Path] = set()
        self.columns_found: set[str] = set()

    @cached_property
    def files(self) -> list[Path]:
        return list(visible_files(self.folder))

    @cached_property
    def pictures(self) -> list[Path]:
        """The scans and the masks, without DICOM Segmentations and reports."""
        derived = {path for path, tags in self.dicom.items() if tags.modality in ("SEG", "SR")}
        return [path for path in self.files if holds_scan(path) and path not in derived]

    @cached_property
    def dicom(self) -> dict[Path, Header]:
        return {path: header for path in self.files if (header := read_header(path))}

    @cached_property
    def segmentations(self) -> set[Path]:
        """The DICOM Segmentations."""
        return {path for path, header in self.dicom.items() if header.modality == "SEG"}

    @cached_property
    def pairing(self) -> Pairing:
        """The scans with their masks, as far as the files' names or DICOM's references tell."""
        known = {*self.pictures, *self.dicom}
        others = [path for path in self.files if path not in known]
        pairing = pair_masks(self.pictures, others, self.labels.by_name)
        for scan, segmentations in pair_segmentations(self.dicom).items():
            if scan in pairing.scans and not any(map(holds_scan, pairing.scans[scan])):
                pairing.scans[scan] = segmentations
        return pairing

    def masks_of(self, image: Path, label: str) -> list[Path]:
        """Return the masks that are named for a scan. A normal one needs none to be readable."""
        masks = self.pairing.scans.get(image, [])
        self.used.update(masks)
        return [path for path in masks if label != "normal" or holds_scan(path)]

    def lists(self, suffixes: Collection[str]) -> list[Path]:
        files = [self.index] if self.index else self.files
        return [path for path in files if path.suffix.lower() in suffixes]

    def read_table(self, path: Path, is_header: tables.IsHeader | None) -> tables.Table | None:
        """Read a file that may be a table. One that can't be read may hold the patients."""
        if path != self.index and _ABOUT.match(path.name):
            return None
        if path.suffix.lower() == ".txt" and itksnap_classes(path):
            return None
        try:
            return tables.read_table(path, is_header)
        except MmbusError as error:
            if self.index:
                raise
            raise MmbusError(f"{error}\nTo ignore tables, add --format folders or coco.") from error

    def table(self, is_header: tables.IsHeader) -> tables.Table | None:
        """Return the one table that has such a header."""
        read = (self.read_table(path, is_header) for path in self.lists(tables.SUFFIXES))
        found = [table for table in read if table]
        if len(found) > 1:
            names = [table.path.relative_to(self.folder) for table in found]
            raise MmbusError(f"{listed(names)} all list scans. Give one as the source.")
        return found[0] if found else None

    def find_scan(self, name: str, place: str, listed_in: Path, label: str = "") -> Path | None:
        """Return the scan that the list ``listed_in`` names at ``place``."""
        matches = self._finder.scans(name, listed_in)
        if len(matches) > 1 and label:
            matches = [path for path in matches if self.labels.hinted(path) == label] or matches
        self.used.update(matches)
        return self._single(matches, name, place)

    def find_mask(
        self, name: str, place: str, listed_in: Path, image: Path | None, mark_used: bool = True
    ) -> Path | None:
        """Return the file that a list names as the mask of ``image``."""
        matches = self._finder.masks(name, listed_in, image)
        if mark_used:
            self.used.update(matches)
        return self._single(matches, name, place)

    def missing(self, name: str) -> Path:
        """Return a path for a mask that was not found, at which there is no file."""
        return self.folder / "missing masks" / name.replace("\\", "/").lstrip("/.")

    def note(self, kind: Kind, path: Path | str, detail: str = "") -> None:
        self.problems.append(
            Problem(kind, self.name(path) if isinstance(path, Path) else path, detail)
        )

    def note_unused(self) -> None:
        """Note the pictures and tables that were not read.

        Beside a list that the user named, only its own folder and those of its pictures count.
        """
        folders = {path.parent for path in self.used}
        for path in self.pictures:
            if path not in self.used and (not self.index or path.parent in folders):
                self.note(Kind.UNLISTED if path in self.pairing.scans else Kind.NO_IMAGE, path)
        for path in sorted(self.segmentations - self.used):
            self.note(Kind.NO_IMAGE, path)
        for path in self.files:
            is_table = path.suffix.lower() in tables.SUFFIXES and not _ABOUT.match(path.name)
            if is_table and path not in self.used and (not self.index or path.parent in folders):
                self.note(Kind.TABLE, path)

    def name(self, path: Path) -> str:
        """Return a file's path within the source, without folders that enclose all its pictures."""
        inside = path.is_relative_to(self.root)
        return path.relative_to(self.root).as_posix() if inside else path.name

    def name_from_top(self, path: Path) -> str:
        """Return the path within the source of a file that may lie apart from the pictures."""
        return Path(os.path.relpath(path, self.folder)).as_posix()

    @cached_property
    def root(self) -> Path:
        """The innermost folder that encloses all pictures, unless that is a class's."""
        parents = {path.parent for path in self.pictures}
        root = Path(os.path.commonpath(parents)) if parents else self.folder
        return root.parent if root.name.lower() in LABELS and root != self.folder else root

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.folder, self.root, self.pictures, self.files)

    def _single(self, matches: list[Path], name: str, place: str) -> Path | None:
        if len(matches) > 1:
            options = " or ".join(map(self.name, matches[:3]))
            raise MmbusError(f"{place}: {name} could be {options}. Give its folder too.")
        return matches[0] if matches else None


@contextmanager
def opened(path: Path, choices: Choices) -> Iterator[Source]:
    """Yield a source. A zip is unpacked into a temporary folder, which its names can't leave."""
    if not path.exists():
        raise MmbusError(f"{path} does not exist.\n{WHERE_TO_GET}")
    if path.is_dir():
        yield Source(path.resolve(), None, choices)
    elif path.suffix.lower() in _LISTS:
        folder = path.parent.resolve()
        # COCO's own layout has annotations/ beside images/.
        top = folder.parent if _LIST_FOLDER.fullmatch(folder.name) else folder
        has_pictures = top != folder and any(map(holds_scan, visible_files(folder)))
        yield Source(folder if has_pictures else top, folder / path.name, choices)
    else:
        with tempfile.TemporaryDirectory() as temporary:
            _unpack(path, Path(temporary, path.stem))
            yield Source(Path(temporary, path.stem), None, choices)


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
