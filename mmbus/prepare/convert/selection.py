"""What is converted: the scans, their parts in each fold, and the classes."""

from dataclasses import dataclass

from mmbus.data.dataset import CLASSES, PARTS, Dataset, Record
from mmbus.data.labels import UNDIAGNOSED


@dataclass(frozen=True)
class Selection:
    """``parts[fold][part]`` are scans. If any lesion has no diagnosis, there is one class."""

    records: list[Record]
    parts: dict[int, dict[str, list[Record]]]
    classes: tuple[str, ...]
    has_masks: bool

    @classmethod
    def of(cls, dataset: Dataset, fold: int | None) -> "Selection":
        folds = dataset.folds if fold is None else [fold]
        names = ["test"] if dataset.test_only else PARTS
        parts = {k: {name: dataset.part(k, name) for name in names} for k in folds}
        has_undiagnosed = any(UNDIAGNOSED in record.lesion_labels for record in dataset.records)
        classes = (UNDIAGNOSED,) if has_undiagnosed else CLASSES
        return cls(dataset.records, parts, classes, dataset.has_masks)

    def class_numbers(self, record: Record) -> list[int]:
        """Return the class of each of a scan's lesions, counted from 0."""
        if len(self.classes) == 1:
            return [0] * len(record.lesion_labels)
        return [self.classes.index(label) for label in record.lesion_labels]
