"""Tell the labels that a model made, and no one has changed, from those of people."""

from collections.abc import Sequence
from pathlib import Path

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.data.stamps import stamp, stamps_in
from mmbus.prepare.cases import Case, Outline

_HEADER_BYTES = 2**16  # PNG, NRRD and DICOM have their text before their pixels


def is_model_labelled(case: Case, outlines: Sequence[Outline]) -> bool:
    """Whether the outlines are as ``predict`` saved them, or another program says it drew them."""
    files = [case.image, *(each.path for each in case.drawings if hasattr(each, "path"))]
    if stamps := stamps_in(map(_header, files)):
        return stamp(_lesions(outlines)) in stamps
    return any(getattr(drawing, "is_automatic", False) for drawing in case.drawings)


def _header(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES).decode("latin-1")


def _lesions(outlines: Sequence[Outline]) -> list[Lesion]:
    lesions = []
    for outline in outlines:
        mask = None if outline.mask is None else LesionMask.cropped(outline.mask)
        if mask is None or mask.pixels.any():
            lesions.append(Lesion(outline.box or [], 1.0, outline.label or UNDIAGNOSED, mask=mask))
    return lesions
