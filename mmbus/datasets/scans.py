"""One part of one fold of a prepared data set."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset
from mmengine.logging import print_log

from mmbus.data.crops import crop
from mmbus.data.dataset import CLASSES, LABELS, Record
from mmbus.data.folds import split_groups
from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion
from mmbus.data.rle import encode_mask
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.worker_seed import WorkerSeed
from mmbus.errors import MmbusError
from mmbus.io.names import listed
from mmbus.registry import register

INNER_FOLDS = 2


@register("DATASETS")
class ScanDataset(BaseDataset):
    """Scans with their lesions, for detection and segmentation.

    Args:
        data_root: The folder that ``mmbus prepare`` wrote.
        fold: Which fold.
        part: "train", "val", "test", "train+test" or "all".
        normals: Whether to include the scans without a lesion.
        inner: 0 or 1 to keep only that half of the part, for cross-fitting.
        test_mode: By default, true unless the part is for training.
    """

    METAINFO = {"classes": CLASSES, "palette": [(60, 200, 90), (235, 60, 60)]}  # noqa: RUF012
    needs_masks = False

    def __init__(
        self,
        data_root: str,
        fold: int,
        part: str,
        normals: bool = True,
        inner: int | None = None,
        test_mode: bool | None = None,
        **kwargs: Any,
    ) -> None:
        for key in ("ann_file", "data_prefix", "filter_cfg"):
            if kwargs.get(key):
                raise MmbusError(
                    f"{type(self).__name__} has no use for {key}. "
                    "Its scans are chosen by data_root, fold, part and normals."
                )
        if test_mode is None:
            test_mode = "train" not in part
        self.fold, self.part, self.normals, self.inner = fold, part, normals, inner
        self.worker_seed = WorkerSeed()
        super().__init__(data_root=data_root, test_mode=test_mode, **kwargs)

    def prepare_data(self, idx: int) -> Any:
        self.worker_seed.follow()
        return super().prepare_data(idx)

    def load_data_list(self) -> list[dict[str, Any]]:
        dataset = open_dataset(self.data_root)
        records = dataset.part(self.fold, self.part)
        if (self.needs_masks or self._loads_instance_masks) and not dataset.has_masks:
            raise MmbusError(
                f"{dataset.root} has lesions with a box but no mask, and this model learns from "
                "masks. Train a detector on it, such as dfaster_busi, or draw the outlines."
            )
        self._require_lesions(dataset.root, records)
        if self.needs_diagnoses():
            require_diagnoses(dataset.root, records)
        if self.inner is not None:
            records = _inner_half(records, self.inner)
        self._log_counts(dataset.root, records)
        scans = self.describe_all([r for r in records if self.normals or r.label != "normal"])
        by_id = {record.id: record for record in records}
        return [area for scan in scans for area in self._areas(scan, by_id[scan["img_id"]])]

    def _log_counts(self, root: Path, records: list[Record]) -> None:
        sizes = Counter(record.label for record in records)
        counts = [f"{sizes[label]} {label}" for label in LABELS]
        if sizes[UNDIAGNOSED]:
            counts.append(f"{sizes[UNDIAGNOSED]} undiagnosed")
        line = f"{root.name}, fold {self.fold}, {self.part}: {', '.join(counts)}"
        if not self.normals:
            line += " (the normal ones are left out)"
        print_log(line, "current")

    def _areas(self, scan: dict[str, Any], record: Record) -> list[dict[str, Any]]:
        """A screen is loaded as its scan areas, each of which is a file of its own.

        A dual view often shows one lesion twice and has it drawn once. So of a screen with a
        lesion, the areas without one are not trained on.
        """
        if not record.areas:
            return [scan]
        screen = {"mask_paths": scan["mask_paths"], "screen_shape": (record.height, record.width)}
        areas = []
        for number, area in enumerate(record.areas):
            shown = crop(record, number)
            if self.test_mode or shown.lesions or not record.lesions:
                areas.append(self.describe(shown) | screen | {"area": tuple(area)})
        return areas

    def needs_diagnoses(self) -> bool:
        """Any model can be tested without them, since the metrics pass over what is not known."""
        return not self.test_mode

    def _require_lesions(self, root: Path, records: list[Record]) -> None:
        """Normal scans alone can be tested on, if they are kept, but teach nothing."""
        if any(record.label != "normal" for record in records):
            return
        if self.test_mode and self.normals and records:
            return
        raise MmbusError(
            f"The {self.part} part of {root}, fold {self.fold}, has no scan with a lesion. "
            "Add benign or malignant scans with their masks or boxes, and prepare it again."
        )

    def describe_all(self, records: list[Record]) -> list[dict[str, Any]]:
        return [self.describe(record) for record in records]

    def describe(self, record: Record) -> dict[str, Any]:
        """Return what the pipeline starts from."""
        return {
            "img_id": record.id,
            "img_path": str(record.image),
            "label": record.label,
            "site": record.site,
            "group": record.group,
            "height": record.height,
            "width": record.width,
            "hash": record.hash,
            "twins": record.twins,
            "mask_paths": record.masks,
            "instances": [
                self._instance(record, lesion)
                for lesion in record.lesions
                if lesion.label in CLASSES
            ],
        }

    def _instance(self, record: Record, lesion: Lesion) -> dict[str, Any]:
        """Describe a lesion as mmdet's ``LoadAnnotations`` reads it."""
        box = np.array(lesion.box, np.float32).tolist()
        instance = {"bbox": box, "bbox_label": CLASSES.index(lesion.label), "ignore_flag": 0}
        if self._loads_instance_masks and lesion.mask:
            instance["mask"] = encode_mask(lesion.mask.in_scan((record.height, record.width)))
        return instance

    @cached_property
    def _loads_instance_masks(self) -> bool:
        """Whether the pipeline asks for them. Reading every mask would delay the other models."""
        for step in self._steps():
            if getattr(step, "with_mask", False):
                if not getattr(step, "poly2mask", True):  # mmdet would ignore every lesion
                    raise MmbusError("A data set's masks are no polygons. Remove poly2mask=False.")
                return True
        return False

    def _steps(self) -> Iterator[Any]:
        steps = list(self.pipeline.transforms)
        while steps:
            step = steps.pop()
            yield step
            inner = getattr(step, "transforms", [])  # those of a wrapper, such as Cached
            steps += getattr(inner, "transforms", inner)


@register("DATASETS", "mmseg")
class SegScanDataset(ScanDataset):
    """The same scans, which must all have masks, with the classes that mmseg draws."""

    METAINFO = {"classes": ("background", "lesion"), "palette": [(0, 0, 0), (255, 200, 0)]}  # noqa: RUF012
    needs_masks = True

    def needs_diagnoses(self) -> bool:
        """A segmenter does only if its pipeline hands it the scan's label, as LesionNet's does."""
        is_packed = any("label" in getattr(step, "meta_keys", ()) for step in self._steps())
        return is_packed and super().needs_diagnoses()


def _inner_half(records: list[Record], half: int) -> list[Record]:
    """Return one of two stratified halves of the scans, which divide no group."""
    labels = np.array([record.label for record in records])
    groups = np.array([record.group for record in records])
    half_of = split_groups(labels, groups, INNER_FOLDS, seed="inner")
    return [records[i] for i in np.flatnonzero(half_of == half)]


def require_diagnoses(root: Path, records: list[Record]) -> None:
    """A lesion without a diagnosis must not be learnt as benign."""
    if names := [record.source for record in records if UNDIAGNOSED in record.lesion_labels]:
        raise MmbusError(
            f"This model learns to tell benign from malignant, and {len(names)} scans of {root} "
            f"have a lesion without a diagnosis: {listed(names)}.\n"
            "Train a segmenter on it, such as ucapsnet_seg_busi, or prepare it with diagnoses."
        )
