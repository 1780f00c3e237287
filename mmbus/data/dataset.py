"""A prepared data set on disk. ``docs/data.md`` describes its files."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from mmbus.data.areas.area import Area
from mmbus.data.lesion_masks import MaskFile, union
from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.io.files import read_json

CLASSES = ("benign", "malignant")
LABELS = (*CLASSES, "normal")
PARTS = ("train", "val", "test")
BOX = ["x1", "y1", "x2", "y2"]
_LESION_COLUMNS = {"id", "label", "mask", "area", *BOX}


@dataclass(frozen=True)
class Record:
    """One scan of a data set.

    ``twins`` holds the hashes that a model must not have trained on to be tested on this scan:
    its own and its group's. ``areas`` are where a screen holds the scan, and a tidy one has none.
    """

    id: str
    source: str
    label: str
    group: str
    hash: str
    twins: frozenset[str]
    width: int
    height: int
    image: Path
    lesions: list[Lesion]
    pixel_mm: float | None
    site: str = ""
    areas: Sequence[Area] = ()

    @property
    def scan_areas(self) -> Sequence[Area]:
        """What a model is shown of it."""
        return self.areas or [Area(0, 0, self.width, self.height)]

    @property
    def boxes(self) -> np.ndarray:
        """Its lesions' boxes, as (lesions, 4)."""
        return np.array([lesion.box for lesion in self.lesions], np.float32).reshape(-1, 4)

    @property
    def lesion_labels(self) -> list[str]:
        return [lesion.label for lesion in self.lesions]

    @property
    def masks(self) -> list[Path]:
        """The files of its lesions' masks. A lesion that has only a box has none."""
        return [each.mask.path for each in self.lesions if isinstance(each.mask, MaskFile)]

    def mask(self) -> np.ndarray:
        """Return all its lesions as one mask."""
        return union((each.mask for each in self.lesions if each.mask), (self.height, self.width))


class Dataset:
    """The folder that ``mmbus prepare`` wrote."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()
        if not is_dataset(self.root):
            raise MmbusError(
                f"{root} is not a prepared data set. Make one with: mmbus prepare SOURCE --out DIR"
            )
        self.info = read_json(self.root / "dataset.json")
        self.manifest = self._table("manifest.csv")
        part_columns = [name for name in self.manifest if name.startswith("part_")]
        self.folds = [int(name.removeprefix("part_")) for name in part_columns]
        self.test_only = self.info["split"] == "test-only"

    def part(self, fold: int, part: str) -> list[Record]:
        """Return the training, validation or test scans of a fold, several as "a+b", or "all"."""
        if part == "all" or (self.test_only and part == "test"):
            return self.records
        if self.test_only:
            raise MmbusError(f"{self.root} is for testing only, so it has no {part} part.")
        self.check_fold(fold)
        if not set(part.split("+")) <= set(PARTS):
            raise MmbusError(f"There is no part {part!r}. Choose from {', '.join(PARTS)}, all.")
        chosen = self.manifest[f"part_{fold}"].isin(part.split("+"))
        return [record for record, keep in zip(self.records, chosen, strict=True) if keep]

    def statistics(self, fold: int) -> dict[str, list[float]]:
        """Return the RGB ``mean`` and ``std`` of a fold's training scans."""
        self.check_fold(fold)
        return self.info["statistics"][self.folds.index(fold)]

    @property
    def has_masks(self) -> bool:
        return all(lesion.mask for record in self.records for lesion in record.lesions)

    @cached_property
    def records(self) -> list[Record]:
        lesions = defaultdict(list)
        for lesion in self._table("lesions.csv").to_dict("records"):
            lesions[lesion["id"]].append(lesion)
        # The paper's split lets groups cross on purpose, so only exact copies are twins there.
        unit = "hash" if self.info["split"] == "paper" else "group"
        twins = self.manifest.groupby(unit)["hash"].agg(frozenset).to_dict()
        return [
            Record(
                **{key: row[key] for key in ("id", "source", "label", "group", "hash")},
                twins=twins[row[unit]],
                width=int(row["width"]),
                height=int(row["height"]),
                image=self.root / row["image"],
                lesions=[self._lesion(each, row["label"]) for each in lesions[row["id"]]],
                pixel_mm=float(row["pixel_mm"]) if row.get("pixel_mm") else None,
                site=row.get("site") or row.get("collection", ""),
                areas=[Area(*sides) for sides in json.loads(row.get("scan_areas") or "[]")],
            )
            for row in self.manifest.to_dict("records")
        ]

    def _lesion(self, row: dict[str, str], scan_label: str) -> Lesion:
        """Read a row of ``lesions.csv``. Any further columns are the lesion's attributes."""
        return Lesion(
            box=[float(row[side]) for side in BOX],
            score=1.0,
            label=row.get("label", scan_label),
            mask=MaskFile(self.root / row["mask"]) if row["mask"] else None,
            attributes={k: value for k, value in row.items() if value and k not in _LESION_COLUMNS},
        )

    def _table(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.root / name, dtype=str, keep_default_na=False)

    def check_fold(self, fold: int) -> None:
        if fold not in self.folds and not self.test_only:
            raise MmbusError(f"{self.root} has no fold {fold}. Its folds are {self.folds}.")


def is_dataset(path: Path) -> bool:
    return (path / "dataset.json").is_file() and (path / "manifest.csv").is_file()


def find_records(images: Sequence[str]) -> list[Record]:
    """Return the records of image files that lie in prepared data sets.

    The file of a screen's area, such as ``benign_1.0.png``, gives the record of the screen.
    """
    paths = [Path(image).absolute() for image in images]
    datasets = {root: Dataset(root) for root in {path.parents[1] for path in paths}}
    records = {(root, r.id): r for root, dataset in datasets.items() for r in dataset.records}
    return [records[path.parents[1], path.name.partition(".")[0]] for path in paths]
