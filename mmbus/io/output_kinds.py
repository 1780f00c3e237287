"""The kinds of output that commands write into a folder, and the files that belong to each."""

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmbus.io.files import DRAWN, check_format

Index = dict[str, Any]


@dataclass(frozen=True)
class OutputKind:
    """``index`` is the JSON file that makes the output whole, and ``others`` lie beside it.

    ``listing`` names the other files from the index. It serves folders that have no record, as
    those of mmbus 0.1, and raises ``KeyError`` for an index of another kind.
    """

    name: str
    description: str
    index: str
    others: tuple[str, ...]
    listing: Callable[[Path, Index], list[str]]
    needs_own_folder: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.index, *self.others

    def files_in(self, folder: Path) -> list[str]:
        """Return the files that such an output in ``folder`` has, or none if there is none."""
        try:
            index = json.loads((folder / self.index).read_bytes())
            check_format({"format": index["format"]}, folder / self.index)
            return [*self.names, *self.listing(folder, index)]
        except (OSError, ValueError, KeyError, TypeError):
            return []


def _data_set(folder: Path, index: Index) -> list[str]:
    parts = ("train", "val", "test")
    coco = [f"coco/fold{fold}_{part}.json" for fold in range(index["folds"]) for part in parts]
    images = _column(folder / "manifest.csv", "image")
    scans = {Path(image).stem for image in images}
    crops = _matching(folder, "areas/*.[0-9]*.png")
    images += [crop for crop in crops if Path(crop).name.partition(".")[0] in scans]
    return images + _column(folder / "lesions.csv", "mask") + coco


def _predictions(_: Path, index: Index) -> list[str]:
    pictures = (image[key] for image in index["images"] for key in ("mask", "overlay", "heatmap"))
    previews = (image.get("preview") for image in index["images"])  # mmbus 0.1 had none
    return [name for name in (*pictures, *previews) if name]


def _test_predictions(folder: Path, index: Index) -> list[str]:
    if "notice" not in index or "models" in index:
        raise KeyError("These predictions are of another tool, or of predict.")
    masks = [image["mask"] for image in index["images"] if image["mask"]]
    drawn = {f"{image['id']}.png" for image in index["images"]}
    pictures = [name for name in _matching(folder, "*/*.png") if Path(name).name in drawn]
    return masks + pictures


def _scores(folder: Path, index: Index) -> list[str]:
    if "metrics" not in index:
        raise KeyError("metrics")
    plots = "missed_cancers froc precision_recall dice_by_size confusion calibration roc *curve_*"
    return _report(folder, plots, "marking detection segmentation diagnosis strata")


def _study(folder: Path, index: Index) -> list[str]:
    if "rows" not in index:
        raise KeyError("rows")
    tables = "pooled runs cost differences significance sites strata external external_sites"
    return _report(folder, "validation_* missed_cancers froc roc", tables)


def _comparison(folder: Path, index: Index) -> list[str]:
    if "models" not in index:
        raise KeyError("models")
    return _report(folder, "missed_cancers froc roc", "metrics significance sites strata")


def _conversion(_: Path, index: Index) -> list[str]:
    if "to" not in index:
        raise KeyError("to")
    return []  # every conversion has a record of its files


def _export(_: Path, index: Index) -> list[str]:
    return [f"{network}.onnx" for network in index["networks"]]


def _stage_masks(_: Path, index: Index) -> list[str]:
    return [scan["mask"] for scan in index["scans"].values()]


def _report(folder: Path, plots: str, tables: str) -> list[str]:
    files = [name for plot in plots.split() for name in _matching(folder, f"plots/{plot}.svg")]
    endings = ("csv", "md", "tex")
    return files + [f"tables/{table}.{ending}" for table in tables.split() for ending in endings]


def _matching(folder: Path, pattern: str) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.glob(pattern)]


def _column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


DATA_SET = OutputKind(
    name="dataset",
    description="a data set",
    index="dataset.json",
    others=("manifest.csv", "lesions.csv", "audit.json", "audit.html"),
    listing=_data_set,
    needs_own_folder=True,
)
PREDICTIONS = OutputKind(
    name="predictions",
    description="predictions",
    index="predictions.json",
    others=("findings.csv", "gallery.html", *DRAWN),
    listing=_predictions,
)
TEST_PREDICTIONS = OutputKind(
    name="test",
    description="a test's predictions",
    index="predictions.json",
    others=(),
    listing=_test_predictions,
)
SCORES = OutputKind(
    name="scores",
    description="scores",
    index="metrics.json",
    others=("cases.csv", "report.html"),
    listing=_scores,
)
STUDY = OutputKind(
    name="study",
    description="a study",
    index="study.json",
    others=("report.html",),
    listing=_study,
)
COMPARISON = OutputKind(
    name="comparison",
    description="a comparison",
    index="comparison.json",
    others=("cases.csv", "report.html"),
    listing=_comparison,
)
CONVERSION = OutputKind(
    name="conversion",
    description="a converted data set",
    index="conversion.json",
    others=("scans.csv",),
    listing=_conversion,
    needs_own_folder=True,
)
EXPORT = OutputKind(
    name="export",
    description="an export",
    index="model.json",
    others=(),
    listing=_export,
    needs_own_folder=True,
)
STAGE_MASKS = OutputKind(
    name="masks",
    description="stage 1's masks",
    index="masks.json",
    others=(),
    listing=_stage_masks,
    needs_own_folder=True,
)
