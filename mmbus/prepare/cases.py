"""A scan as a source lists it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmbus.prepare.audit import Kind

Shape = tuple[int, int]
AS_DRAWN = ""  # the label of a case until its masks have been read


@dataclass(frozen=True)
class Outline:
    """What is drawn on a scan: a mask, or only a box. Without a ``label`` it has the scan's.

    Each separate piece of a mask is a lesion, unless the mask is known to be one ``whole``.
    ``remarks`` say what was done to read it.
    """

    name: str
    mask: np.ndarray | None = None
    box: list[float] | None = None
    label: str | None = None
    whole: bool = False
    remarks: Sequence[Kind] = ()


@dataclass
class Case:
    """``drawings`` each give outlines, for a scan of that (H, W), once it is read.

    ``details`` become columns of the manifest, such as ``site``, ``birads`` and ``pixel_mm``.
    A secret patient, such as a person's name, is stored under a pseudonym. ``frame`` is the one of
    a cine loop that the drawings are of.
    """

    image: Path
    label: str
    drawings: list[Callable[[Shape], list[Outline]]] = field(default_factory=list)
    patient: str = ""
    fold: str = ""
    details: dict[str, str] = field(default_factory=dict)
    source: str = ""
    patient_is_secret: bool = False
    frame: int | None = None
