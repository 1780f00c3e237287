"""Write and read ``predictions.json``. ``docs/predicting.md`` describes its fields.

What ``read_entry`` returns is what ``write_entry`` was given. A plain field that is added to
``Lesion`` is stored with no change here.
"""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

from mmbus.data.dataset import CLASSES, Record
from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.data.rle import decode_mask, encode_mask
from mmbus.findings.predictions import NOTICE, Prediction
from mmbus.io.files import FORMAT, staged
from mmbus.io.images import write_png
from mmbus.io.masks import read_mask

INDEX = "predictions.json"
Entry = dict[str, Any]
_PROBABILITIES = ("p_malignant", "p_if_missed", "threshold", "lesion_score", "min_score")
_LESION_FIELDS = [each.name for each in fields(Lesion)]


@dataclass(frozen=True)
class ScanInfo:
    """Which scan a prediction is of. Other tools may give only its ``id`` or its ``source``."""

    id: str | None = None
    source: str | None = None
    frame: int | None = None
    width: int | None = None
    height: int | None = None
    hash: str | None = None

    @classmethod
    def of(cls, record: Record) -> "ScanInfo":
        return cls(record.id, record.source, None, record.width, record.height, record.hash)


def write_predictions(
    folder: Path, records: Sequence[Record], predictions: Sequence[Prediction]
) -> None:
    """Write ``predictions.json`` for scans of a data set, and the masks beside it."""
    images = (
        write_entry(ScanInfo.of(record), prediction, folder, record.id)
        for record, prediction in zip(records, predictions, strict=True)
    )
    write_index(folder, {}, images=images)


def write_index(folder: Path, about: dict[str, Any], **lists: Iterable[Entry]) -> None:
    """Write the file itself. Each of ``lists`` goes out entry by entry, a line for each."""
    head = json.dumps({"format": FORMAT, "notice": NOTICE, **about})
    with staged(folder / INDEX) as draft, draft.open("w") as file:
        file.write(head.removesuffix("}"))
        for key, entries in lists.items():
            file.write(f",\n{json.dumps(key)}: [")
            for number, entry in enumerate(entries):
                file.write(",\n" if number else "\n")
                file.write(json.dumps(entry))
            file.write("\n]")
        file.write("}\n")


def write_entry(scan: ScanInfo, prediction: Prediction, folder: Path, name: str) -> Entry:
    """Write any mask of the scan below ``folder``, and return the scan's entry in ``images``."""
    entry: Entry = asdict(scan) | {"mask": None, "result": prediction.label}
    if (mask := prediction.read_mask()) is not None:
        entry["mask"] = f"masks/{name}.png"
        write_png(folder / entry["mask"], mask)
    entry |= {key: getattr(prediction, key) for key in _PROBABILITIES}
    entry |= {"lesions": None, "candidates": None}
    if prediction.lesions is not None:
        entry["lesions"] = [write_lesion(each) for each in prediction.lesions]
    if prediction.candidates is not None:
        entry["candidates"] = [_without_blanks(write_lesion(c)) for c in prediction.candidates]
    return entry


def read_entry(entry: Entry, folder: Path) -> tuple[ScanInfo, Prediction]:
    """Read an entry of ``images``. A wrong value raises ``ValueError``, and names its scan."""
    scan = ScanInfo(**{each.name: entry.get(each.name) for each in fields(ScanInfo)})
    name = entry.get("id") or entry["source"]
    given = [key for key in _PROBABILITIES if entry.get(key) is not None]
    found: dict[str, Any] = {key: _probability(name, entry[key]) for key in given}
    for key in ("lesions", "candidates"):
        if entry.get(key) is not None:
            found[key] = [read_lesion(each, name) for each in entry[key]]
    if entry.get("mask"):
        found["mask_reader"] = partial(read_mask, folder / entry["mask"])
    return scan, Prediction(**found)


def write_lesion(lesion: Lesion) -> Entry:
    entry = {key: getattr(lesion, key) for key in _LESION_FIELDS}
    if lesion.mask is not None:
        entry["mask"] = {"corner": list(lesion.mask.corner), **encode_mask(lesion.mask.pixels)}
    return entry


def read_lesion(entry: Entry, scan_name: str) -> Lesion:
    """Only ``box`` and ``score`` are needed. Fields that a lesion does not have are passed over."""
    x1, y1, x2, y2 = box = [float(side) for side in entry["box"]]
    score = entry["score"]
    if not (x1 <= x2 and y1 <= y2 and math.isfinite(sum(box) + score)):
        raise ValueError(
            f"{scan_name} has the box {entry['box']} with score {score}, not finite x1, y1, x2, y2"
        )
    label = (entry.get("label") or UNDIAGNOSED).lower()
    if label not in (*CLASSES, UNDIAGNOSED):
        raise ValueError(
            f"{scan_name} has {label}, but the classes are benign (1) and malignant (2)"
        )
    _probability(scan_name, entry.get("p_malignant"))

    values = {key: entry[key] for key in _LESION_FIELDS if entry.get(key) is not None}
    values |= {"box": box, "score": float(score), "label": label}
    if "mask" in values:
        values["mask"] = _read_lesion_mask(values["mask"], scan_name)
    return Lesion(**values)


def _read_lesion_mask(stored: Any, scan_name: str) -> LesionMask:
    if not isinstance(stored, dict):
        raise ValueError(f"{scan_name} has a lesion whose mask is not given as run lengths")
    x, y = stored.get("corner", (0, 0))
    if min(x, y) < 0:
        raise ValueError(f"{scan_name} has a lesion whose mask starts outside the scan")
    return LesionMask(decode_mask(stored, stored["size"]), (int(x), int(y)))


def _without_blanks(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if value not in (None, {})}


def _probability(scan_name: str, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise ValueError(f"{scan_name} has a probability of {value}, outside 0 to 1")
    return value
