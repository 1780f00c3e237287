"""Ultralytics' layout. All folds share the scans, and each lists its own parts."""

import shutil
from pathlib import Path

import yaml

from mmbus.data.dataset import Record
from mmbus.data.polygons import trace_polygon
from mmbus.io.masks import read_union
from mmbus.io.yolo import box_line, points_line
from mmbus.prepare.convert.selection import Selection


def write(selection: Selection, folder: Path) -> dict[str, str]:
    """Write the files, and return each scan's by its id."""
    (folder / "images").mkdir()
    (folder / "labels").mkdir()
    images = {record.id: f"images/{record.id}.png" for record in selection.records}
    for record in selection.records:
        shutil.copyfile(record.image, folder / images[record.id])
        (folder / "labels" / f"{record.id}.txt").write_text(_lines(selection, record))
    for fold, parts in selection.parts.items():
        lists = {part: f"fold{fold}_{part}.txt" for part in parts}
        for part, records in parts.items():
            (folder / lists[part]).write_text("".join(f"./{images[r.id]}\n" for r in records))
        # Ultralytics wants both keys even to test. Without a `path`, the folder can be moved.
        content = {"train": None, "val": None, **lists, "names": dict(enumerate(selection.classes))}
        (folder / f"fold{fold}.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    shutil.copyfile(folder / f"fold{min(selection.parts)}.yaml", folder / "data.yaml")
    return images


def advice(selection: Selection, folder: Path) -> list[str]:
    first = min(selection.parts)
    shapes = "polygons, for detect and segment" if selection.has_masks else "boxes, for detect only"
    return [
        f"The labels are {shapes}. Fold K is foldK.yaml, and data.yaml is fold {first}.",
        f"Predict on {folder / f'fold{first}_test.txt'} with save_txt=True save_conf=True.",
    ]


def _lines(selection: Selection, record: Record) -> str:
    """Ultralytics can't mix boxes and polygons, so one lesion without a mask makes all boxes."""
    shape, lines = (record.height, record.width), []
    for index, number in enumerate(selection.class_numbers(record)):
        if selection.has_masks:
            polygon = trace_polygon(read_union([record.masks[index]], shape))
            lines.append(points_line(number, polygon, shape))
        else:
            lines.append(box_line(number, record.boxes[index], shape))
    return "".join(lines)
