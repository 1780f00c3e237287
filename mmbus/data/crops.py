"""The areas of a data set's screens as pictures of their own, which is how pipelines load them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mmbus.data.areas.area import Area
from mmbus.data.dataset import Record
from mmbus.data.labels import scan_label
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion, lesion_box

FOLDER = "areas"


def crop_file(root: Path, scan_id: str, number: int) -> Path:
    return root / FOLDER / f"{scan_id}.{number}.png"


def crop_number(image: str | Path) -> int | None:
    """Return which of its scan's areas a file shows, or ``None`` if it shows the whole scan."""
    path = Path(image)
    return int(path.stem.rpartition(".")[2]) if path.parent.name == FOLDER else None


def shown_files(record: Record) -> list[Path]:
    """Return the pictures that a model sees of a scan, one for each of its ``scan_areas``."""
    root = record.image.parents[1]
    files = [crop_file(root, record.id, number) for number in range(len(record.areas))]
    return files or [record.image]


def crop(record: Record, number: int) -> Record:
    """Return one area of a screen as a scan of its own, with the lesions that reach into it."""
    area = record.areas[number]
    clipped = (_clipped(lesion, area, record) for lesion in record.lesions)
    lesions = [lesion for lesion in clipped if lesion]
    return replace(
        record,
        image=shown_files(record)[number],
        width=area.width,
        height=area.height,
        lesions=lesions,
        label=scan_label(lesion.label for lesion in lesions) if lesions else record.label,
        areas=(),
    )


def _clipped(lesion: Lesion, area: Area, record: Record) -> Lesion | None:
    if not area.overlap(lesion.box):
        return None
    if lesion.mask is None:
        box = np.clip(area.from_picture(lesion.box), 0, [area.width, area.height] * 2)
        return replace(lesion, box=box.tolist())
    pixels = lesion.mask.in_scan((record.height, record.width))[area.window]
    if not pixels.any():
        return None
    return replace(lesion, box=[*lesion_box(pixels)], mask=LesionMask.cropped(pixels))
