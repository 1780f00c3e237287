"""The data set of UCapsNet's stage 2."""

from typing import Any

from mmcv.transforms import LoadImageFromFile
from mmengine.logging import print_log

from mmbus.data.dataset import CLASSES, Record
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.scans import ScanDataset
from mmbus.datasets.stage_masks import REFERENCE, StageMasks, default_folder
from mmbus.datasets.transforms.lesions import LesionInput, LoadLesionMask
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
        if _uses_only_the_mask(self.pipeline.transforms):
            del self.pipeline.transforms[0]

    def needs_diagnoses(self) -> bool:
        return True

    def describe(self, record: Record) -> dict[str, Any]:
        label, shape = CLASSES.index(record.label), (record.height, record.width)
        return super().describe(record) | {"gt_label": label, "ori_shape": shape}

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
                f"{len(seen)} of the masks in {masks.folder}, such as {seen[0].id}'s, come "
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


def _uses_only_the_mask(steps: list[Any]) -> bool:
    """Whether a pipeline decodes the scan only to replace it. That would be most of its time."""
    kinds = [type(step) for step in steps[:3]]
    return kinds == [LoadImageFromFile, LoadLesionMask, LesionInput] and steps[2].kind == "mask"
