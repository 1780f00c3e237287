"""The data set of UCapsNet's stage 2."""

from typing import Any

from mmengine.logging import print_log

from mmbus.data.dataset import CLASSES, Record
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.scans import ScanDataset
from mmbus.datasets.stage_masks import REFERENCE, StageMasks, default_folder
from mmbus.errors import MmbusError
from mmbus.registry import register


@register("DATASETS", "mmpretrain")
class MaskedScanDataset(ScanDataset):
    """Lesion scans with their diagnosis, and stage 1's mask in place of the reference.

    A validation or test scan's mask must come from a model that never saw it or its duplicates.
    Scans in which stage 1 found nothing are left out of training only.

    Args:
        masks: A folder from ``mmbus masks``, by default the data set's own for this fold.
            "reference" takes the drawn masks instead, which give the diagnosis away.
    """

    needs_masks = True

    def __init__(self, masks: str | None = None, **kwargs: Any) -> None:
        self.masks = masks
        super().__init__(normals=False, **kwargs)

    def needs_diagnoses(self) -> bool:
        return True

    def describe(self, record: Record) -> dict[str, Any]:
        return super().describe(record) | {"gt_label": CLASSES.index(record.label)}

    def describe_all(self, records: list[Record]) -> list[dict[str, Any]]:
        if self.masks == REFERENCE:
            print_log("These are the reference masks, not stage 1's.", "current")
            return super().describe_all(records)
        masks = StageMasks(
            self.masks or default_folder(open_dataset(self.data_root).root, self.fold)
        )
        seen = [record for record in records if not masks.is_held_out(record)]
        if seen and self.part != "train":
            raise MmbusError(
                f"{len(seen)} {self.part} masks in {masks.folder}, such as {seen[0].id}'s, come "
                "from a model that trained on the scan or its duplicate. "
                "Use stage 1 of the same fold."
            )
        found = [record for record in records if not masks.is_empty(record)]
        print_log(
            f"Stage 1 found nothing in {len(records) - len(found)} of the lesion scans. "
            f"{len(seen)} masks come from a model that trained on the scan.",
            "current",
        )
        if self.part == "train" and not found:
            raise MmbusError(
                f"All training masks in {masks.folder} are empty. Train stage 1 longer."
            )
        return [
            self.describe(record) | {"mask_paths": [masks.path(record)]}
            for record in (found if self.part == "train" else records)
        ]
