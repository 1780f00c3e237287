"""A folder of predicted masks: plain ones, or label maps with classes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from mmbus.data.dataset import Record
from mmbus.evaluation import label_maps
from mmbus.evaluation.names import Names
from mmbus.findings.predictions import Prediction
from mmbus.io import images
from mmbus.io.label_maps import read_label_map
from mmbus.io.mask_names import scan_names
from mmbus.io.masks import MaskImage, read_mask, shared_background
from mmbus.io.scans import stem
from mmbus.io.volumes import is_volume, read_volume


def read_masks(
    folder: Path, names: Names, is_ours: bool, notes: list[str]
) -> Iterator[tuple[str, Record | None, Prediction]]:
    """Yield each file's name, scan and prediction. Add to ``notes`` what had to be assumed."""
    files = sorted(folder.rglob("[!.]*"))
    paths = [path for path in files if path.suffix.lower() in images.SUFFIXES or is_volume(path)]
    records = {path: _scan_of(path.relative_to(folder), names) for path in paths}
    classes = label_maps.named_classes(folder)
    maps = (_values(path, record) for path, record in records.items() if record)
    if not classes and not is_ours and label_maps.have_usual_classes(maps):
        classes = label_maps.USUAL_CLASSES
        notes.append("In the masks, 1 is taken as benign and 2 as malignant.")
    background = None if is_ours or classes else shared_background(paths)
    for path, record in records.items():
        if not record:
            prediction = Prediction()
        elif classes:
            prediction = label_maps.from_label_map(_values(path, record), classes, path)
        else:
            prediction = Prediction(mask_reader=partial(_plain, path, record, background))
        yield path.relative_to(folder).as_posix(), record, prediction


def _scan_of(name: Path, names: Names) -> Record | None:
    """nnU-Net predicts ``a`` for the scan ``a_0000``."""
    stems = [stem(name), *scan_names(stem(name), predicted=True), f"{stem(name)}_0000"]
    return next(filter(None, (names.find(name.with_name(f"{each}.png")) for each in stems)), None)


def _values(path: Path, record: Record) -> np.ndarray:
    """A scan that was a volume was prepared as viewers show it, and so its mask is shown."""
    shape = record.height, record.width
    if is_volume(path) and is_volume(Path(record.source)) and read_volume(path).shape == shape:
        return MaskImage.read(path).codes()
    return read_label_map(path, shape)


def _plain(path: Path, record: Record, background: np.ndarray | None) -> np.ndarray:
    if is_volume(path):
        return MaskImage.of_values(path.name, _values(path, record)[..., None]).lesions()
    return read_mask(path, background)
