"""Masks that say what their parts are: 3D Slicer's segments, and label maps with class names."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.errors import MmbusError
from mmbus.io.label_maps import read_label_map
from mmbus.io.volume_masks import read_onto, segments
from mmbus.prepare.audit import Fault, Kind
from mmbus.prepare.cases import Outline, Shape
from mmbus.prepare.labels import Labels, ask_for_class


@dataclass(frozen=True)
class Segmentation:
    """A ``.seg.nrrd`` file, drawn on ``scan``."""

    path: Path
    scan: Path
    labels: Labels

    def __call__(self, shape: Shape) -> list[Outline]:
        with reading_mask(self.path):
            found = segments(*read_onto(self.path, shape, self.scan))
        return named_outlines(self.path, found, self.labels, shape)


def named_outlines(
    path: Path, found: Iterable[tuple[str, np.ndarray]], labels: Labels, shape: Shape
) -> list[Outline]:
    """Label a file's segments by their names. A lone segment is a lesion, whatever its name."""
    drawn = [(name, mask) for name, mask in found if mask.any()]
    outlines = []
    for name, mask in drawn:
        label = labels.class_of(name)
        if label is None and len(drawn) > 1:
            raise Fault(Kind.BAD_MASK, ask_for_class(name, path.name))
        if label != "normal":
            outlines.append(
                Outline(f"{path.name}, segment {name}", mask, label=label or UNDIAGNOSED)
            )
    return outlines or [Outline(path.name, np.zeros(shape, bool))]


@dataclass(frozen=True)
class LabelMap:
    """A mask of ``scan``, with the label of each of its values in ``classes``."""

    path: Path
    scan: Path
    classes: dict[int, str]

    def __call__(self, shape: Shape) -> list[Outline]:
        name = self.path.name
        with reading_mask(self.path):
            values = read_label_map(self.path, shape, self.scan)
        present = np.unique(values[values != 0]).tolist()
        if unknown := [value for value in present if value not in self.classes]:
            raise Fault(Kind.BAD_MASK, f"the mask {name} has the value {unknown[0]}, of no class")
        outlines = []
        for label in sorted({self.classes[value] for value in present} - {"normal"}):
            own = [value for value in present if self.classes[value] == label]
            outlines.append(Outline(name, np.isin(values, own), label=label))
        return outlines or [Outline(name, np.zeros(values.shape, bool))]


@contextmanager
def reading_mask(path: Path) -> Iterator[None]:
    """Leave out the scan whose mask cannot be read, and say why."""
    if not path.is_file():
        raise Fault(Kind.BAD_MASK, f"the mask {path.name} is not there")
    try:
        yield
    except MmbusError as error:
        detail = str(error).replace(str(path), f"the mask {path.name}")
        raise Fault(Kind.BAD_MASK, detail) from error
