"""A data set's audit, for the terminal and as ``audit.html``."""

import cv2
import numpy as np
import pandas as pd

from mmbus.data.dataset import LABELS, PARTS, Dataset, Record
from mmbus.io.files import read_json
from mmbus.io.images import read_scan, to_rgb
from mmbus.prepare.audit import Kind
from mmbus.report import plots
from mmbus.report.drawing import outline
from mmbus.report.page import describe_split, render
from mmbus.report.tables import to_text

MAX_GROUPS_SHOWN, MAX_COPIES_SHOWN = 200, 8
NAMES_SHOWN = 3
THUMBNAIL = 220


def describe(dataset: Dataset) -> str:
    """Summarise a data set, and what was done about each kind of finding."""
    lines = [f"{dataset.root}: {_contents(dataset)}", describe_split(dataset)]
    lines += [to_text(_counts(dataset))]
    lines += [
        f"{kind.heading} ({len(found)}, {kind.action}): {_first(found['File'].tolist())}"
        for kind, found in _findings(dataset).items()
    ]
    return "\n".join([*lines, f"The audit is {dataset.root / 'audit.html'}"])


def write_audit(dataset: Dataset, name: str) -> None:
    findings = _findings(dataset)
    groups = [[dataset.records[i] for i in rows.index] for _, rows in _duplicates(dataset)]
    conflicts = [group for group in groups if len({record.label for record in group}) > 1]
    others = [group for group in groups if len({record.label for record in group}) == 1]
    sides = {
        label: [side for r in dataset.records for side in _longer_sides(r, label)]
        for label in LABELS[:2]
    }
    render(
        dataset.root / "audit.html",
        "audit.html",
        title=f"Audit of {name}",
        subtitle=_contents(dataset),
        split=describe_split(dataset),
        counts=_counts(dataset),
        sizes=plots.lesion_sizes(sides),
        findings=findings,
        absent=[kind for kind in Kind if kind not in findings],
        duplicates={
            f"{heading} ({len(chosen)})": (len(chosen), map(_strip, chosen[:MAX_GROUPS_SHOWN]))
            for heading, chosen in (
                ("Duplicates with conflicting labels", conflicts),
                ("Other duplicates", others),
            )
        },
        most=MAX_GROUPS_SHOWN,
    )


def _first(names: list[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")


def _contents(dataset: Dataset) -> str:
    manifest, groups = dataset.manifest, _duplicates(dataset)
    counts = ", ".join(f"{(manifest['label'] == label).sum()} {label}" for label in LABELS)
    lesions = sum(len(record.boxes) for record in dataset.records)
    patients = len(set(manifest["patient"]) - {""})
    read = ", ".join(f"{name} as {layout}" for name, layout in dataset.info["sources"].items())
    return (
        f"{len(manifest)} scans ({counts}), {lesions} lesions, "
        f"{f'{patients} patients' if patients else 'no patient identifiers'}. "
        f"{sum(len(rows) for _, rows in groups)} scans form {len(groups)} groups of duplicates. "
        f"Read from {read}."
        + ("" if dataset.has_masks else " Lesions without a mask make it fit for detectors only.")
    )


def _duplicates(dataset: Dataset) -> list[tuple[object, pd.DataFrame]]:
    manifest = dataset.manifest
    return list(
        manifest[manifest.duplicated("duplicates", keep=False)].groupby("duplicates", sort=False)
    )


def _counts(dataset: Dataset) -> pd.DataFrame:
    manifest = dataset.manifest
    rows = []
    for fold in dataset.folds:
        table = pd.crosstab(manifest[f"part_{fold}"], manifest["label"])
        table = table.reindex(index=PARTS, columns=LABELS, fill_value=0)
        rows.append([fold, *(" / ".join(map(str, table.loc[part])) for part in PARTS)])
    return pd.DataFrame(
        rows, columns=["Fold", "Train (benign / malignant / normal)", "Val", "Test"]
    )


def _findings(dataset: Dataset) -> dict[Kind, pd.DataFrame]:
    entries = read_json(dataset.root / "audit.json")["findings"]
    return {
        kind: pd.DataFrame(rows, columns=["File", "Detail"])
        for kind in Kind
        if (rows := [(e["source"], e["detail"]) for e in entries if e["kind"] == kind.name.lower()])
    }


def _longer_sides(record: Record, label: str) -> np.ndarray:
    boxes = record.boxes[[each == label for each in record.lesion_labels]]
    return (boxes[:, 2:] - boxes[:, :2]).max(1)


def _strip(group: list[Record]) -> list[tuple[str, np.ndarray]]:
    strip = []
    for record in group[:MAX_COPIES_SHOWN]:
        size = THUMBNAIL, max(1, round(THUMBNAIL * record.height / record.width))
        picture = to_rgb(cv2.resize(read_scan(record.image), size, interpolation=cv2.INTER_AREA))
        outline(picture, record.mask(), record.label, 1)
        strip.append((f"{record.source}: {record.label}", picture))
    return strip
