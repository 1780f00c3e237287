"""nnU-Net's raw layout, for its 2d configuration."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np

from mmbus.data.dataset import Record
from mmbus.errors import MmbusError
from mmbus.io.images import read_scan, write_png
from mmbus.io.masks import read_union
from mmbus.prepare.convert.selection import Selection


def write(selection: Selection, folder: Path) -> dict[str, str]:
    """Write the files, and return each scan's by its id. One that is only tested is not in Tr."""
    if not selection.has_masks:
        raise MmbusError("nnU-Net learns from masks, and some of these lesions have only a box.")
    sets: dict[str, list[str]] = {record.id: [] for record in selection.records}
    splits = _splits(selection)
    training = {name for split in splits for names in split.values() for name in names}
    for name in training:
        sets[name].append("Tr")
    for fold, parts in selection.parts.items():
        for record in parts["test"]:
            sets[record.id].append(f"Ts_fold{fold}")
    for record in selection.records:
        _write_scan(selection, record, folder, sets[record.id])

    description = {
        "channel_names": {"0": "ultrasound"},
        "labels": {name: value for value, name in enumerate(["background", *selection.classes])},
        "numTraining": len(training),
        "file_ending": ".png",
    }
    (folder / "dataset.json").write_text(json.dumps(description, indent=1))
    if training:
        (folder / "splits_final.json").write_text(json.dumps(splits, indent=1))
    return {name: f"images{own[0]}/{name}_0000.png" for name, own in sets.items()}


def advice(selection: Selection, folder: Path) -> list[str]:
    lines = ["Train fold K, never `all`, and predict on imagesTs_foldK with -f K."]
    if not folder.resolve().name.startswith("Dataset"):
        lines.append("nnU-Net looks for this folder in $nnUNet_raw, named like Dataset501_Breast.")
    return lines


def _splits(selection: Selection) -> list[dict[str, list[str]]]:
    """nnU-Net numbers folds by their place in this list, so a fold that is absent stays empty."""
    splits = []
    for fold in range(max(selection.parts) + 1):
        parts = selection.parts.get(fold, {})
        splits.append({part: [r.id for r in parts.get(part, [])] for part in ("train", "val")})
    return splits


def _write_scan(selection: Selection, record: Record, folder: Path, sets: list[str]) -> None:
    """All scans need the same channels, so those in colour become grey."""
    scan = read_scan(record.image)
    values = np.zeros(scan.shape[:2], np.uint8)
    # Where lesions overlap, the malignant one is drawn last.
    for number, mask in sorted(zip(selection.class_numbers(record), record.masks, strict=True)):
        values[read_union([mask], (record.height, record.width))] = number + 1
    for suffix in sets:
        write_png(folder / f"labels{suffix}/{record.id}.png", values)
        image = folder / f"images{suffix}/{record.id}_0000.png"
        image.parent.mkdir(exist_ok=True)
        if scan.ndim == 2:
            shutil.copyfile(record.image, image)
        else:
            write_png(image, cv2.cvtColor(scan, cv2.COLOR_RGB2GRAY))
