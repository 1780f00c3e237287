"""Write a data set from a source."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from mmbus.errors import MmbusError
from mmbus.io.files import staged, write_json
from mmbus.io.images import pixel_hash, read_mask, read_scan, write_png
from mmbus.prepare.busi import Case, read_cases
from mmbus.prepare.coco import encode_mask, write_coco
from mmbus.prepare.dataset import BOX, LABELS, Dataset, is_dataset
from mmbus.prepare.duplicates import Signature, find_groups
from mmbus.prepare.folds import grouped_folds, paper_split
from mmbus.prepare.lesions import lesion_box
from mmbus.prepare.source import opened

MAX_PROBLEMS_SHOWN = 20


@dataclass
class _Scan:
    """What stays in memory of a scan. ``sums`` is (2, 3): of values and of squares, per channel."""

    row: dict[str, Any]
    lesions: list[dict[str, Any]]
    signature: Signature
    sums: np.ndarray


def prepare(
    source: Path, out: Path, split: str = "folds", seed: int = 0, overwrite: bool = False
) -> Dataset:
    """Check and copy the scans of ``source``, group its duplicates and split it.

    ``split`` is "folds" for five leak-free folds, or "paper" for one random 85/15 split.
    """
    out = out.resolve()
    _check_target(source.resolve(), out, overwrite)
    with opened(source) as folder, staged(out) as draft:
        scans = _copy_all(read_cases(folder), draft)
        manifest = pd.DataFrame([scan.row for scan in scans])
        labels, hashes = manifest["label"].to_numpy(str), manifest["hash"].to_numpy(str)
        groups = np.array(find_groups([scan.signature for scan in scans], hashes.tolist()))
        if split == "paper":
            folds = paper_split(labels, hashes, seed)
        else:
            folds = grouped_folds(labels, groups, seed)

        manifest.insert(3, "group", groups)
        manifest.insert(4, "fold", -1)
        for fold, parts in enumerate(folds):
            manifest.loc[parts == "test", "fold"] = fold
            manifest[f"part_{fold}"] = parts
        manifest.to_csv(draft / "manifest.csv", index=False)
        lesions = [lesion for scan in scans for lesion in scan.lesions]
        table = pd.DataFrame(lesions, columns=["id", "mask", *BOX, "area"])
        table.to_csv(draft / "lesions.csv", index=False)
        statistics = [_statistics(scans, parts == "train") for parts in folds]
        info = {"split": split, "seed": seed, "folds": len(folds), "statistics": statistics}
        write_json(draft / "dataset.json", info)
        write_coco(Dataset(draft), lesions)
    return Dataset(out)


def describe(dataset: Dataset) -> str:
    """Summarise a data set in a few lines."""
    manifest = dataset.manifest
    counts = ", ".join(f"{(manifest['label'] == label).sum()} {label}" for label in LABELS)
    groups = manifest.groupby("group")["label"].agg(["size", "nunique"]).query("size > 1")
    sizes = pd.DataFrame(
        {f"fold {k}": manifest[f"part_{k}"].value_counts() for k in range(dataset.info["folds"])}
    )
    crossing = (
        "The paper's random split lets them cross from training to test."
        if dataset.info["split"] == "paper"
        else "No group crosses a split."
    )
    return (
        f"{dataset.root}: {len(manifest)} scans ({counts}), "
        f"{sum(len(record.boxes) for record in dataset.records)} lesions.\n"
        f"{groups['size'].sum()} scans form {len(groups)} groups of duplicates, "
        f"{(groups['nunique'] > 1).sum()} with conflicting labels. {crossing}\n"
        f"{sizes.reindex(['train', 'val', 'test']).rename_axis(None).to_string()}"
    )


def _check_target(source: Path, out: Path, overwrite: bool) -> None:
    if source.is_relative_to(out):
        raise MmbusError(f"The source is inside {out}. Choose another --out.")
    if is_dataset(out):
        if not overwrite:
            raise MmbusError(f"{out} already holds a data set. Add --overwrite to replace it.")
    elif out.is_file() or any(out.glob("*")):
        raise MmbusError(f"{out} exists and is not a data set. Choose another --out.")


def _copy_all(cases: list[Case], root: Path) -> list[_Scan]:
    """Copy every case, or name the ones that are faulty."""
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(_copy, *named, root) for named in zip(cases, _ids(cases), strict=True)]
    problems = [str(job.exception()) for job in jobs if isinstance(job.exception(), MmbusError)]
    if problems:
        heading = f"Nothing was written. Mend or remove these scans ({len(problems)} in all):"
        raise MmbusError("\n  ".join([heading, *problems[:MAX_PROBLEMS_SHOWN]]))
    return [job.result() for job in jobs]


def _ids(cases: list[Case]) -> list[str]:
    """Name each case so that it is unique and safe as a file name: ``benign_12``."""
    ids, taken = [], Counter[str]()
    for case in cases:
        words = re.findall(r"[a-z0-9]+", case.image.stem.lower().removeprefix(case.label))
        name = "_".join([case.label, *words])
        taken[name] += 1
        ids.append(name if taken[name] == 1 else f"{name}-{taken[name]}")
    return ids


def _copy(case: Case, name: str, root: Path) -> _Scan:
    scan = read_scan(case.image)
    height, width = scan.shape[:2]
    lesions = []
    for number, mask in enumerate(_lesion_masks(case, (height, width))):
        path = f"masks/{name}.{number}.png"
        write_png(root / path, mask)
        box = dict(zip(BOX, lesion_box(mask), strict=True))
        shape = {"area": int(mask.sum()), "segmentation": encode_mask(mask)}
        lesions.append({"id": name, "mask": path, **box, **shape})
    image = f"images/{name}.png"
    write_png(root / image, scan)
    row = {"id": name, "source": case.source, "label": case.label, "image": image}
    row |= {"width": width, "height": height, "hash": pixel_hash(scan)}
    mean, std = (np.broadcast_to(values.ravel(), 3) for values in cv2.meanStdDev(scan))
    sums = np.stack([mean, std**2 + mean**2]) * width * height
    return _Scan(row, lesions, Signature.of(scan), sums)


def _lesion_masks(case: Case, shape: tuple[int, int]) -> list[np.ndarray]:
    masks = [read_mask(path) for path in case.masks]
    for path, mask in zip(case.masks, masks, strict=True):
        if mask.shape != shape:
            raise MmbusError(f"{case.source} is not the size of its mask, {path.name}.")
        if mask.any() == (case.label == "normal"):
            fault = "marks a lesion" if mask.any() else "is empty"
            raise MmbusError(f"{case.source} is {case.label}, but {path.name} {fault}.")
    if case.label == "normal":
        return []
    if not masks:
        raise MmbusError(f"{case.source} has no mask ({case.image.stem}_mask.png).")
    return masks


def _statistics(scans: list[_Scan], chosen: np.ndarray) -> dict[str, list[float]]:
    members = [scans[i] for i in np.flatnonzero(chosen)]
    pixels = sum(scan.row["width"] * scan.row["height"] for scan in members)
    mean, square = np.sum([scan.sums for scan in members], axis=0) / pixels
    return {"mean": mean.round(3).tolist(), "std": np.sqrt(square - mean**2).round(3).tolist()}
