"""Read a user's mask files, and check that what was read is a lesion."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.data.lesions import SPECK_SHARE
from mmbus.errors import MmbusError
from mmbus.io.masks import MAX_FLAT_LEVELS, MAX_NUMBERED, MaskImage, border, depth
from mmbus.io.volume_masks import check_picture_fits, read_onto
from mmbus.io.volumes import is_volume
from mmbus.prepare.audit import Fault, Kind
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.named_masks import reading_mask

MIN_HOLE_SHARE = 0.2  # of a piece with its holes: from here on it is an outline
MIN_SOLIDITY = 0.35  # a piece's share of its convex hull: below this it is a line
_SURVEYED = 30  # masks of each class, at most, that are read to find the classes' values
_USUAL_CLASSES = {1: "benign", 2: "malignant"}


@dataclass
class MaskFile:
    """A drawing in a file. ``classes`` has the label of each value, where values are classes.

    A ``plain`` one is read as bright on black, and is not checked. A NIfTI or NRRD file is laid
    onto its ``scan`` by the positions of both.
    """

    path: Path
    plain: bool = False
    classes: dict[int, str] = field(default_factory=dict)
    scan: Path | None = None

    def __call__(self, shape: Shape) -> list[Outline]:
        name = self.path.name
        with reading_mask(self.path):
            image = self._read(shape)
            mask = image.lesions()
        if self.plain:
            return [Outline(name, mask)]
        if not mask.any():
            return [Outline(f"{name}, which has one colour all over", mask)]
        _check_background(image, mask)
        remarks = [Kind.BACKGROUND] if image.background.any() else []
        remarks += [Kind.RIM] if image.has_rim() else []
        outlines = []
        for label, part in self._by_class(image, mask).items():
            filled = _filled(name, part)
            was_filled = [Kind.OUTLINE] if filled.sum() > part.sum() else []
            outlines.append(Outline(name, filled, label=label, remarks=[*remarks, *was_filled]))
        return outlines or [Outline(name, np.zeros_like(mask))]

    def _read(self, shape: Shape) -> MaskImage:
        if is_volume(self.path):
            return MaskImage.of_values(self.path.name, read_onto(self.path, shape, self.scan)[1])
        if self.scan:
            check_picture_fits(self.path, self.scan)
        return MaskImage.read(self.path, np.zeros(1, np.int32) if self.plain else None)

    def _by_class(self, image: MaskImage, mask: np.ndarray) -> dict[str | None, np.ndarray]:
        """Return the lesions by label. If a value is of no class, they take the scan's."""
        parts: dict[str | None, np.ndarray] = {}
        for label in dict.fromkeys(self.classes.values()):
            codes = [code for code in self.classes if self.classes[code] == label]
            parts[label] = mask & np.isin(image.codes(), codes)
        if "normal" in parts:
            mask = mask & ~parts.pop("normal")
        if sum(part.sum() for part in parts.values()) < mask.sum():
            return {None: mask}
        return {label: part for label, part in parts.items() if part.any()}


def find_classes(cases: Sequence[Case]) -> dict[int, str]:
    """Return the label of each value, if a source's masks give the class by a number or a colour.

    They do if benign and malignant scans are mostly drawn with different values, or if some are
    drawn with 1 alone and others with 2 alone.
    """
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for label in CLASSES:
        lone = [c.drawings[0] for c in cases if c.label == label and len(c.drawings) == 1]
        paths = [drawing.path for drawing in lone if isinstance(drawing, MaskFile)]
        step = len(paths) // _SURVEYED + 1
        codes = map(_only_code, paths[::step])
        counts[label].update(code for code in codes if code is not None)
    usual = {}
    for label, found in counts.items():
        for code, count in found.items():
            if count > found.total() / 2:
                usual[code] = label
    if len(usual) == len(CLASSES):
        return usual
    seen = {code for found in counts.values() for code in found}
    return _USUAL_CLASSES if seen == set(_USUAL_CLASSES) else {}


def _only_code(path: Path) -> int | None:
    """Return the one number or colour that a mask is drawn with. Greys and white are no classes."""
    try:
        image = MaskImage.read(path)
        if len(image.levels) > MAX_FLAT_LEVELS:
            return None
        codes = np.unique(image.codes()[image.lesions()]).tolist()
    except MmbusError:
        return None  # it is reported when its scan is read
    if len(codes) != 1:
        return None
    is_colour = image.pixels.shape[2] > 1
    is_number = 0 < codes[0] <= MAX_NUMBERED
    return codes[0] if is_colour or is_number else None


def _check_background(image: MaskImage, mask: np.ndarray) -> None:
    """On black a lesion may be large and touch the edge. On other colours that is no sure sign."""
    if image.is_picture():
        raise Fault(Kind.BAD_MASK, f"the mask {image.name} is a picture with shades, as a scan is")
    corners = np.count_nonzero([mask[0, 0], mask[0, -1], mask[-1, 0], mask[-1, -1]])
    if image.background.any():
        is_background = corners > 0 or border(mask).mean() > 0.3 or mask.mean() > 0.6
    else:
        is_background = corners > 2 or border(mask).mean() > 0.4
    if is_background:
        raise _covers_border(image.name)


def _filled(name: str, mask: np.ndarray) -> np.ndarray:
    """Return a mask with its closed outlines filled. A small hole in a lesion stays."""
    pixels = mask.astype(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hulls = [cv2.contourArea(cv2.convexHull(contour)) for contour in contours]
    if len(contours) > 3 and depth(mask) < 3:
        raise Fault(Kind.BAD_MASK, f"the mask {name} has only dots or a dashed line")
    smallest = SPECK_SHARE * max(hulls)
    pieces = [(each, hull) for each, hull in zip(contours, hulls, strict=True) if hull >= smallest]
    filled = mask.copy()
    for contour, hull in pieces:
        inside = cv2.drawContours(np.zeros(mask.shape, np.uint8), [contour], 0, 1, cv2.FILLED) > 0
        if inside.sum() < MIN_SOLIDITY * hull:
            raise Fault(Kind.BAD_MASK, f"the mask {name} has an outline that is not closed")
        if (inside & ~mask).sum() >= MIN_HOLE_SHARE * inside.sum():
            filled |= inside
    if filled.mean() > 0.85:
        raise _covers_border(name)
    return filled


def _covers_border(name: str) -> Fault:
    return Fault(
        Kind.BAD_MASK,
        f"the lesion in the mask {name} covers the border, so it could be the background. "
        "If lesions are white on black, add --plain-masks",
    )
