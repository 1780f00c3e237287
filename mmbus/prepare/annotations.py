"""What the layouts with an annotation file per scan have in common: YOLO, LabelMe and VOC."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mmbus.data.labels import UNDIAGNOSED, scan_label
from mmbus.errors import MmbusError
from mmbus.io.names import words
from mmbus.io.scans import stem
from mmbus.prepare.audit import Fault, Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.labels import SPLIT_WORD
from mmbus.prepare.source import Source


@dataclass(frozen=True)
class Annotation:
    """One object: its label, and what draws it on a scan of some (H, W)."""

    label: str
    draw: Callable[[Shape], list[Outline]]


def annotated_cases(source: Source, annotated: dict[Path, list[Annotation]]) -> list[Case]:
    """Make a case of each scan with an annotation file, and of the others that have a class.

    Where the objects give no diagnosis, the names of its folders or file may.
    """
    hints = source.labels.of_paths([*annotated, *source.pairing.scans], source.folder)
    cases = []
    for image in source.pictures:
        if image not in annotated and not hints.get(image):
            continue
        lesions = [each for each in annotated.get(image, []) if each.label != "normal"]
        label = scan_label(each.label for each in lesions)
        if all(each.label == UNDIAGNOSED for each in lesions):
            label = hints[image] or label
        if label == "normal" and not hints[image] and not annotated[image]:
            source.note(Kind.UNANNOTATED, image)
        cases.append(Case(image, label, [each.draw for each in lesions]))
    source.used.update(case.image for case in cases)
    note_split_folders(source, cases)
    return cases


def note_split_folders(source: Source, cases: Sequence[Case]) -> None:
    folders = {source.name_from_top(case.image.parent) for case in cases}
    for word in sorted({word for folder in folders for word in words(folder)}):
        if SPLIT_WORD.fullmatch(word):
            source.note(Kind.FOLDERS, word)


class ScanFinder:
    """Finds the scan of each annotation file. Renaming both leaves the name inside it stale."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.beside = {(path.parent, stem(path)): path for path in source.pairing.scans}
        self.described_in: dict[Path, Path] = {}

    def find(self, path: Path, stated: str) -> Path | None:
        """Return the scan of the file's own name, or else the one that it states."""
        source, place = self.source, self.source.name_from_top(path)
        image = self.beside.get((path.parent, path.stem))
        for name in filter(None, (path.stem, stated)):
            image = image or source.find_scan(name, place, path)
        if not image:
            source.note(Kind.MISSING, stated or path.stem, place)
        elif (first := self.described_in.setdefault(image, path)) != path:
            raise MmbusError(
                f"{source.name(image)} is annotated in {source.name_from_top(first)}, and again "
                f"in {place}. Keep one of them."
            )
        return image


def check_size(stated: Shape, shape: Shape) -> None:
    """Hold the (H, W) that an annotation was made for against its scan's. 0 is not stated."""
    height, width = stated[0] or shape[0], stated[1] or shape[1]
    if (height, width) != shape:
        raise Fault(Kind.SIZE, f"{shape[1]}×{shape[0]}, but annotated as {width}×{height}")
