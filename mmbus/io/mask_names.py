"""Which files are masks, and of which scans. Every command goes by this rule.

A name such as ``a_mask.png`` or ``masks/a.png`` is clear, if there is a scan ``a``. A name such as
``a_tumor.png`` or ``tumor_masks/a.png`` could be a scan's too, so there the pixels decide. What
3D Slicer and ITK-SNAP save may name no scan, as ``Segmentation.seg.nrrd`` does. It is then the mask
of the only scan in its folder.
"""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from mmbus.errors import MmbusError
from mmbus.io.dicom import is_dicom
from mmbus.io.masks import MaskImage
from mmbus.io.names import words
from mmbus.io.scans import SUFFIXES
from mmbus.io.volume_masks import is_segmentation
from mmbus.io.volumes import is_volume

MASK_WORD = re.compile(
    r"masks?|labels?(tr|ts)?|gts?|annotations?|ground|(ground)?truths?"
    r"|seg(s|m|ment(ed|ations?)|(mentation)?(masks?|maps?|class|object))?"
)
IMAGE_WORD = re.compile(r"images?(?:tr|ts)?|imgs?|scans?|originals?")
_CLEAR = r"mask|gt|seg|segmentation"
_UNCLEAR = r"masks|tumou?r|other|lesion|label|labels|roi|anno|annotation|ground[-_ ]?truth|contour"
_CLEAR_NAME = re.compile(rf"(.+?)[-_ ](?:{_CLEAR})(?:[-_ ]?\d+)?|mask[-_ ](.+)")
_UNCLEAR_NAME = re.compile(
    rf"(.+?)[-_. ]?(?:(?:{_CLEAR}|{_UNCLEAR})[-_ ]?)+(?:\d+|\(\d+\))?"
    rf"|(?:{_CLEAR}|{_UNCLEAR})[-_ ]?(.+)"
)
_PREDICTED_NAME = re.compile(r"(.+?)[-_ ]pred(?:iction)?(?:[-_ ]mask)?|pred(?:iction)?[-_ ](.+)")
_IMAGE_NAME = re.compile(rf"(.+?)[-_ ](?:{IMAGE_WORD.pattern})|(?:{IMAGE_WORD.pattern})[-_ ]?(.+)")


@dataclass
class Pairing:
    """``scans`` has each scan with its masks. ``strays`` are the masks of no single scan."""

    scans: dict[Path, list[Path]] = field(default_factory=dict)
    strays: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class _Name:
    """``place`` has the words of a file's folders, without those such as "images" and "masks".

    ``owners`` are the names that its scan may have, if it is named as a mask.
    """

    path: Path
    place: frozenset[str]
    stem: str
    owners: list[str]
    is_clear: bool
    in_mask_folder: bool
    names_no_scan: bool


def pair_masks(
    pictures: Sequence[Path], others: Sequence[Path] = (), synonyms: Mapping[str, str] | None = None
) -> Pairing:
    """Sort pictures into scans and their masks.

    Args:
        others: Files in other formats. One that is named as a mask serves a scan that has none.
        synonyms: Words of folder names that mean the same, such as ``{"0": "benign"}``.
    """
    if not pictures:
        return Pairing()
    root = Path(os.path.commonpath([path.parent for path in pictures]))
    names = [_parse(path, root, synonyms or {}) for path in pictures]
    plain = _Scans([name for name in names if not name.is_clear and not name.in_mask_folder])
    masks = [name for name in names if _is_mask(name, plain)]
    mask_paths = {mask.path for mask in masks}
    scans = _Scans([name for name in names if name.path not in mask_paths])

    pairing = Pairing({scan.path: [] for scan in scans.names})
    foreign = [_parse(path, root, synonyms or {}) for path in others]
    for candidates in (masks, foreign):
        for scan, owned in scans.assign(candidates).items():
            pairing.scans[scan] = pairing.scans[scan] or owned
    paired = {mask for owned in pairing.scans.values() for mask in owned}
    pairing.strays = [mask.path for mask in masks if mask.path not in paired]
    return pairing


def scan_names(stem: str, predicted: bool = False) -> list[str]:
    """Return the names of scans that a mask's own name points to: ``a`` for ``a_mask``.

    A ``predicted`` mask may also be ``a_pred``, which is never taken as a scan's true mask.
    """
    stem = normalize("NFC", stem).lower()
    patterns = [_CLEAR_NAME, _UNCLEAR_NAME, *([_PREDICTED_NAME] if predicted else [])]
    return [name for pattern in patterns if (name := _rest(pattern, stem))]


def is_mask_folder(name: str) -> bool:
    """Whether a folder's name speaks of masks, and not of images as well."""
    found = words(name)
    return any(map(MASK_WORD.fullmatch, found)) and not any(map(IMAGE_WORD.fullmatch, found))


class _Scans:
    """Finds the scan that a mask belongs to."""

    def __init__(self, names: Sequence[_Name]) -> None:
        self.names = names
        self.by_folder: dict[Path, list[_Name]] = defaultdict(list)
        self.words = {word for name in names for word in name.place}
        self.by_stem: dict[str, list[_Name]] = defaultdict(list)
        self.by_core: dict[str | None, list[_Name]] = defaultdict(list)  # "a" for a_image
        for name in names:
            self.by_folder[name.path.parent].append(name)
            self.by_stem[name.stem].append(name)
            self.by_core[_rest(_IMAGE_NAME, name.stem)].append(name)

    def owners(self, mask: _Name) -> list[_Name]:
        """Return the scans that it is the mask of: several if one was saved in two formats."""
        if mask.names_no_scan:
            neighbours = self.by_folder[mask.path.parent]
            return neighbours if len(neighbours) == 1 else []
        found = (index.get(name) for index in (self.by_stem, self.by_core) for name in mask.owners)
        namesakes: list[_Name] = next(filter(None, found), [])
        place = mask.place & self.words
        beside = [scan for scan in namesakes if scan.place == place]
        # One folder of masks may serve all classes, while the names are unique.
        below = [scan for scan in namesakes if place <= scan.place]
        return beside or (below if len({scan.place for scan in below}) == 1 else [])

    def assign(self, masks: Sequence[_Name]) -> dict[Path, list[Path]]:
        """Return each scan's masks. Two sets of masks, such as two readers', are never mixed."""
        sets: dict[Path, dict[tuple[bool, frozenset[str]], list[Path]]] = defaultdict(dict)
        for mask in masks:
            extra = frozenset(mask.place - self.words)
            extra = frozenset() if all(word.isdecimal() for word in extra) else extra
            for scan in self.owners(mask):
                sets[scan.path].setdefault((mask.is_clear, extra), []).append(mask.path)
        assigned = {}
        for scan_path, choices in sets.items():
            if len(choices) == 1:
                (assigned[scan_path],) = choices.values()
            elif plainest := choices.get((True, frozenset())):
                assigned[scan_path] = plainest
        return assigned


def _is_mask(name: _Name, plain: _Scans) -> bool:
    if is_segmentation(name.path):
        return True
    if not name.owners:
        return False
    has_scan = bool(plain.owners(name))
    if not (has_scan or name.is_clear or name.in_mask_folder):
        return False
    if name.is_clear and has_scan:
        return True
    try:
        return not MaskImage.read(name.path).is_picture()
    except MmbusError:
        return has_scan and not is_dicom(name.path)


def _parse(path: Path, root: Path, synonyms: Mapping[str, str]) -> _Name:
    known = path.suffix.lower() in SUFFIXES or path.suffix[1:].isalpha()
    stem = Path(path.name.removesuffix(".gz")).stem if known else path.name
    stem = normalize("NFC", stem).lower()
    folders = Path(os.path.relpath(path.parent, root)).parts
    mask_folders = [folder for folder in folders if is_mask_folder(folder)]
    place = frozenset(
        synonyms.get(word, word)
        for folder in folders
        for word in words(folder)
        if not MASK_WORD.fullmatch(word) and not IMAGE_WORD.fullmatch(word)
    )
    in_clear_folder = any(all(map(MASK_WORD.fullmatch, words(each))) for each in mask_folders)
    is_clear = in_clear_folder or bool(_CLEAR_NAME.fullmatch(stem))
    owners = [stem, *scan_names(stem)] if mask_folders else scan_names(stem)
    if is_segmentation(path):
        is_clear, plain_stem = True, stem.removesuffix(".seg")
        owners = [plain_stem, *scan_names(plain_stem)]
    names_no_scan = is_volume(path) and not mask_folders and _has_only_mask_words(stem)
    if names_no_scan:
        is_clear, owners = True, [stem]
    return _Name(path, place, stem, owners, is_clear, bool(mask_folders), names_no_scan)


def _has_only_mask_words(stem: str) -> bool:
    """As ``seg`` and ``Segmentation_1-label`` have. ``1_mask`` and ``mask_1`` name the scan 1."""
    found = words(re.sub(r"^segmentation_\d+(?=[-.])", "segmentation", stem))
    return bool(found) and all(map(MASK_WORD.fullmatch, found))


def _rest(pattern: re.Pattern[str], stem: str) -> str | None:
    """Return a name without the prefix or the ending that a pattern describes."""
    match = pattern.fullmatch(stem)
    return (match[1] or match[2]) if match else None
