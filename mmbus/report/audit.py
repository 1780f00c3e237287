"""A data set's audit, for the terminal and as ``audit.html``."""

from collections.abc import Iterator

import cv2
import numpy as np
import pandas as pd

from mmbus.data.dataset import CLASSES, LABELS, PARTS, Dataset, Record
from mmbus.data.labels import UNDIAGNOSED
from mmbus.io.files import read_json
from mmbus.io.images import read_scan, to_rgb
from mmbus.prepare.audit import Kind, Problem
from mmbus.report import plots
from mmbus.report.drawing import COLOURS, outline
from mmbus.report.page import describe_split, render
from mmbus.report.tables import to_text

MAX_GROUPS_SHOWN, MAX_COPIES_SHOWN = 200, 8
NAMES_SHOWN = 3
SAMPLE_PER_LABEL, SAMPLE_PER_REMARK = 6, 3
THUMBNAIL = 220  # its width in pixels
Thumbnail = tuple[str, np.ndarray]  # a caption and a picture


def describe(dataset: Dataset) -> str:
    """Summarise a data set, and what was done about each kind of problem."""
    lines = [f"{dataset.root}: {_contents(dataset)}", describe_split(dataset)]
    lines += [to_text(_counts(dataset))]
    for kind, found in _problems(dataset).items():
        names = [Problem(kind, *row).describe() for row in found.to_numpy()]
        shown = ", ".join(names) if kind is Kind.COLUMN else _first(names)
        lines.append(f"{kind.heading} ({len(found)}, {kind.action}): {shown}")
    return "\n".join([*lines, f"The audit is {dataset.root / 'audit.html'}"])


def write_audit(dataset: Dataset, name: str) -> None:
    problems = _problems(dataset)
    sides = {
        label: [side for r in dataset.records for side in _longer_sides(r, label)]
        for label in _labels(dataset)
        if label != "normal"
    }
    render(
        dataset.root / "audit.html",
        "audit.html",
        title=f"Audit of {name}",
        subtitle=_contents(dataset),
        split=describe_split(dataset),
        counts=_counts(dataset),
        sizes=plots.lesion_sizes(sides),
        problems=problems,
        sample=[_thumbnail(record, shaded=True) for record in _sample(dataset, problems)],
        absent=[kind for kind in Kind if kind not in problems],
        duplicates=_duplicate_sections(dataset),
        most=MAX_GROUPS_SHOWN,
    )


def _duplicate_sections(dataset: Dataset) -> dict[str, tuple[int, Iterator[list[Thumbnail]]]]:
    """By heading, return the number of groups, and pictures that are drawn as they are written."""
    groups = _duplicates(dataset)
    conflicts = [group for group in groups if len({record.label for record in group}) > 1]
    others = [group for group in groups if len({record.label for record in group}) == 1]
    sections = {"Duplicates with conflicting labels": conflicts, "Other duplicates": others}
    return {
        f"{heading} ({len(chosen)})": (len(chosen), map(_strip, chosen[:MAX_GROUPS_SHOWN]))
        for heading, chosen in sections.items()
    }


def _labels(dataset: Dataset) -> tuple[str, ...]:
    has_undiagnosed = any(UNDIAGNOSED in record.lesion_labels for record in dataset.records)
    return (*CLASSES, UNDIAGNOSED, "normal") if has_undiagnosed else LABELS


def _first(names: list[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + (", ..." if len(names) > NAMES_SHOWN else "")


def _contents(dataset: Dataset) -> str:
    manifest, groups = dataset.manifest, _duplicates(dataset)
    sizes = manifest["label"].value_counts()
    counts = ", ".join(f"{sizes.get(label, 0)} {_shown(label)}" for label in _labels(dataset))
    lesions = sum(len(record.boxes) for record in dataset.records)
    patients = len(set(manifest["patient"]) - {""})
    read = ", ".join(f"{name} as {layout}" for name, layout in dataset.info["sources"].items())
    return (
        f"{len(manifest)} scans ({counts}), {lesions} lesions, "
        f"{f'{patients} patients' if patients else 'no patient identifiers'}. "
        f"{sum(map(len, groups))} scans form {len(groups)} groups of duplicates. "
        f"{_model_labelled(manifest)}Read from {read}."
        + ("" if dataset.has_masks else " Lesions without a mask make it fit for detectors only.")
    )


def _shown(label: str) -> str:
    return "undiagnosed" if label == UNDIAGNOSED else label


def _model_labelled(manifest: pd.DataFrame) -> str:
    count = list(manifest.get("labelled_by", [])).count("model")
    return f"{count} of the scans {'is' if count == 1 else 'are'} model-labelled. " if count else ""


def _duplicates(dataset: Dataset) -> list[list[Record]]:
    """Return the groups of scans that are copies of each other."""
    groups = dataset.manifest.groupby("duplicates", sort=False)
    return [[dataset.records[i] for i in rows.index] for _, rows in groups if len(rows) > 1]


def _counts(dataset: Dataset) -> pd.DataFrame:
    manifest, labels = dataset.manifest, _labels(dataset)
    rows = []
    for fold in dataset.folds:
        table = pd.crosstab(manifest[f"part_{fold}"], manifest["label"])
        table = table.reindex(index=PARTS, columns=labels, fill_value=0)
        rows.append([fold, *(" / ".join(map(str, table.loc[part])) for part in PARTS)])
    train = f"Train ({' / '.join(map(_shown, labels))})"
    return pd.DataFrame(rows, columns=["Fold", train, "Val", "Test"])


def _problems(dataset: Dataset) -> dict[Kind, pd.DataFrame]:
    entries = read_json(dataset.root / "audit.json")["findings"]
    tables = {}
    for kind in Kind:
        of_kind = [entry for entry in entries if entry["kind"] == kind.name.lower()]
        if of_kind:
            rows = [(entry["source"], entry["detail"]) for entry in of_kind]
            tables[kind] = pd.DataFrame(rows, columns=["File", "Detail"])
    return tables


def _longer_sides(record: Record, label: str) -> np.ndarray:
    boxes = record.boxes[[each == label for each in record.lesion_labels]]
    return (boxes[:, 2:] - boxes[:, :2]).max(1)


def _sample(dataset: Dataset, problems: dict[Kind, pd.DataFrame]) -> list[Record]:
    """Choose scans of each label from small lesions to large, and some with unusual masks."""
    chosen: dict[str, Record] = {}
    for label in (*CLASSES, UNDIAGNOSED):
        records = sorted((r for r in dataset.records if r.label == label), key=_box_share)
        steps = np.linspace(0, len(records) - 1, min(SAMPLE_PER_LABEL, len(records)))
        chosen |= {records[step].id: records[step] for step in steps.round().astype(int)}
    for kind in (Kind.BACKGROUND, Kind.RIM, Kind.OUTLINE):
        odd = set(problems[kind]["File"][:SAMPLE_PER_REMARK]) if kind in problems else set()
        chosen |= {record.id: record for record in dataset.records if record.source in odd}
    return list(chosen.values())


def _box_share(record: Record) -> float:
    sides = record.boxes[:, 2:] - record.boxes[:, :2]
    return float(sides.prod(1).sum()) / (record.width * record.height)


def _strip(group: list[Record]) -> list[Thumbnail]:
    return [_thumbnail(record) for record in group[:MAX_COPIES_SHOWN]]


def _thumbnail(record: Record, shaded: bool = False) -> Thumbnail:
    """Return a caption, and the scan with its lesions. Shading shows which side is the lesion."""
    size = THUMBNAIL, max(1, round(THUMBNAIL * record.height / record.width))
    picture = to_rgb(cv2.resize(read_scan(record.image), size, interpolation=cv2.INTER_AREA))
    mask = record.mask()
    if shaded:
        colour = COLOURS[record.label]
        inside = cv2.resize(mask.astype(np.uint8), size) > 0
        picture[inside] = 0.75 * picture[inside] + 0.25 * np.array(colour)
        if len(record.masks) < len(record.boxes):  # some lesion has only a box
            for box in record.boxes:
                x1, y1, x2, y2 = (box * THUMBNAIL / record.width).round().astype(int).tolist()
                cv2.rectangle(picture, (x1, y1), (x2, y2), colour, 1)
    outline(picture, mask, record.label, 1)
    return f"{record.source}: {record.label}", picture
