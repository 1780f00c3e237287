"""Copy the sound cases into a data set's folder."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import cv2
import numpy as np

from mmbus.data.areas.area import Area
from mmbus.data.areas.finder import find_areas
from mmbus.data.crops import crop_file
from mmbus.data.dataset import BOX
from mmbus.data.rle import encode_mask
from mmbus.io.images import pixel_hash, write_png
from mmbus.io.scans import Scan, stem
from mmbus.io.spacing import spacing_at
from mmbus.prepare.audit import Fault, Kind, Problem
from mmbus.prepare.cases import Case, Outline
from mmbus.prepare.checks import read_case
from mmbus.prepare.model_labels import is_model_labelled
from mmbus.prepare.signatures import Signature

_LONGEST_ID = 100
_INSIDE = 0.9  # the share of a lesion's box that should lie within the scan areas


@dataclass
class Stored:
    """What stays in memory of a scan. ``sums`` is (2, 3): of values and of squares, per channel."""

    case: Case
    row: dict[str, Any]
    lesions: list[dict[str, Any]]
    signature: Signature
    sums: np.ndarray


def store_all(cases: Sequence[Case], root: Path) -> tuple[list[Stored], list[Problem]]:
    """Return the scans that could be stored, and what is wrong with any of the cases."""
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        results = list(pool.map(partial(_store, root), cases, _ids(cases)))
    stored = [scan for scan, _ in results if scan]
    problems = [problem for _, of_case in results for problem in of_case]
    return stored, problems


def statistics(scans: Sequence[Stored]) -> dict[str, list[float]]:
    """Return the RGB ``mean`` and ``std`` of all pixels of these scans."""
    pixels = sum(scan.row["width"] * scan.row["height"] for scan in scans)
    mean, mean_square = np.sum([scan.sums for scan in scans], axis=0) / pixels
    std = np.sqrt(mean_square - mean**2)
    return {"mean": mean.round(3).tolist(), "std": std.round(3).tolist()}


def _ids(cases: Sequence[Case]) -> Iterator[str]:
    """Name each case so that it is unique and safe as a file name: ``benign_12``."""
    taken = Counter[str]()
    for case in cases:
        plain = normalize("NFKD", stem(case.image)).encode("ascii", "ignore").decode().lower()
        words = re.findall(r"[a-z0-9]+", plain.removeprefix(case.label))
        name = "_".join([case.label, *words])[:_LONGEST_ID]
        taken[name] += 1
        yield name if taken[name] == 1 else f"{name}-{taken[name]}"


def _store(root: Path, case: Case, name: str) -> tuple[Stored | None, list[Problem]]:
    try:
        scan, outlines, remarks = read_case(case)
    except Fault as fault:
        return None, [Problem(fault.kind, case.source, fault.detail)]
    pixels, image = scan.pixels, f"images/{name}.png"
    write_png(root / image, pixels)
    height, width = pixels.shape[:2]
    row = {"id": name, "source": case.source, "label": case.label, "image": image}
    row |= {"width": width, "height": height, "hash": pixel_hash(pixels)}
    row |= _pixel_size(scan, outlines) | case.details
    if is_model_labelled(case, outlines):
        row["labelled_by"] = "model"
        remarks.append(Problem(Kind.MODEL_LABELLED, case.source))
    lesions = [
        {"id": name} | _store_lesion(root, f"masks/{name}.{number}.png", outline)
        for number, outline in enumerate(outlines)
    ]
    areas = find_areas(pixels, scan.regions)
    if areas != [Area.whole(pixels.shape)]:
        row["scan_areas"] = json.dumps(areas)
        remarks += _area_remarks(case, areas, outlines)
        for number, area in enumerate(areas):
            write_png(crop_file(root, name, number), pixels[area.window])
    shown = pixels[Area.around(areas).window]
    sums = _moments(shown) * width * height
    return Stored(case, row, lesions, Signature.of(shown), sums), remarks


def _moments(pixels: np.ndarray) -> np.ndarray:
    """Return (2, 3): the mean and the mean square of each channel. Grey counts as three."""
    mean, std = (np.broadcast_to(values.ravel(), 3) for values in cv2.meanStdDev(pixels))
    return np.stack([mean, std**2 + mean**2])


def _area_remarks(case: Case, areas: list[Area], outlines: Sequence[Outline]) -> list[Problem]:
    sizes = ", ".join(f"{area.width}×{area.height} at {area.x1}, {area.y1}" for area in areas)
    remarks = [Problem(Kind.SCREEN, case.source, sizes)]
    for outline in outlines:
        box = Area.around([outline.box or []])
        if sum(area.overlap(box) for area in areas) < _INSIDE * box.size:
            remarks.append(Problem(Kind.OUTSIDE, case.source, outline.name))
    return remarks


def _store_lesion(root: Path, path: str, outline: Outline) -> dict[str, Any]:
    x1, y1, x2, y2 = box = outline.box or []
    lesion = {"label": outline.label, **dict(zip(BOX, box, strict=True))}
    if outline.mask is None:
        return lesion | {"mask": "", "area": (x2 - x1) * (y2 - y1), "segmentation": []}
    write_png(root / path, outline.mask)
    shape = {"area": int(outline.mask.sum()), "segmentation": encode_mask(outline.mask)}
    return lesion | {"mask": path} | shape


def _pixel_size(scan: Scan, outlines: Sequence[Outline]) -> dict[str, str]:
    """The size of a square pixel at the first lesion, or else in the middle of the scan."""
    height, width = scan.pixels.shape[:2]
    boxes = [outline.box for outline in outlines if outline.box]
    spacing = spacing_at(scan.regions, boxes[0] if boxes else [0, 0, width, height])
    if spacing and np.isclose(*spacing, rtol=0.01):
        return {"pixel_mm": f"{spacing[0]:.6g}"}
    return {}
