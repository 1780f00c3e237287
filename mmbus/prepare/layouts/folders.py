"""Class folders, with masks beside the images or in a parallel folder. BUSI is laid out so.

Where no folder or file is named benign or malignant, the masks say all there is to know.
"""

from mmbus.data.dataset import CLASSES
from mmbus.io.scans import holds_scan
from mmbus.prepare.annotations import note_split_folders
from mmbus.prepare.cases import AS_DRAWN, Case
from mmbus.prepare.drawings import MaskFile
from mmbus.prepare.source import Source


def read(source: Source) -> list[Case] | None:
    if source.index:
        return None
    labels = source.labels.of_paths(list(source.pairing.scans), source.folder)
    unlabelled = [path for path, label in labels.items() if label is None]
    has_masks = any(any(map(holds_scan, source.pairing.scans[path])) for path in unlabelled)
    if has_masks and not set(labels.values()) & set(CLASSES):
        labels |= dict.fromkeys(unlabelled, AS_DRAWN)
    cases = [
        Case(path, label, [MaskFile(mask) for mask in source.masks_of(path, label)])
        for path, label in labels.items()
        if label is not None
    ]
    source.used.update(case.image for case in cases)
    note_split_folders(source, cases)
    return cases or None
