"""A scan as a source lists it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmbus.io.masks import read_mask

Shape = tuple[int, int]


@dataclass(frozen=True)
class Outline:
    """What is drawn on a scan: a mask, or only a box. Without a ``label`` it has the scan's.

    Each separate piece of a mask is a lesion, unless the mask is known to be one ``whole``.
    """

    name: str
    mask: np.ndarray | None = None
    box: list[float] | None = None
    label: str | None = None
    whole: bool = False


@dataclass
class Case:
    """``drawings`` each give outlines, for a scan of that (H, W), once it is read.

    ``details`` become columns of the manifest, such as ``birads``, ``device`` and ``pixel_mm``.
    """

    image: Path
    label: str
    drawings: list[Callable[[Shape], list[Outline]]] = field(default_factory=list)
    patient: str = ""
    fold: str = ""
    details: dict[str, str] = field(default_factory=dict)
    source: str = ""


def mask_files(paths: Sequence[Path]) -> list[Callable[[Shape], list[Outline]]]:
    """Return the drawings of ordinary mask files."""

    def drawing(path: Path) -> Callable[[Shape], list[Outline]]:
        return lambda _: [Outline(path.name, read_mask(path))]

    return [drawing(path) for path in paths]
