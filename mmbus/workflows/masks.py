"""Make stage 1's masks for stage 2."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmbus.data.crops import shown_files
from mmbus.data.dataset import Record
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.stage_masks import INDEX, default_folder
from mmbus.errors import MmbusError
from mmbus.findings.combining import combine
from mmbus.findings.decoding import decide
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.io.files import write_json
from mmbus.io.images import read_scan, to_bgr, write_png
from mmbus.io.output_kinds import STAGE_MASKS
from mmbus.io.outputs import OutputFolder


def make_masks(
    runs: Sequence[str | Path],
    out: Path | None = None,
    data: str | Path | None = None,
    overwrite: bool = False,
) -> Path:
    """Segment every lesion scan of a data set, and return the folder of masks.

    A scan goes to the first of ``runs`` that never trained on it or its duplicates, or else to
    the very first. So the main run comes first, and any cross-fitted ones after it.
    """
    models = [CheckpointModel(run) for run in runs]
    dataset = open_dataset(data or models[0].provenance["data"])
    out = out or default_folder(dataset.root, models[0].provenance["fold"])
    target = OutputFolder(out, STAGE_MASKS, overwrite)

    records = [record for record in dataset.records if record.label != "normal"]
    images = {record.hash: shown_files(record)[0] for record in records}
    seen = [model.trained_on.hashes_with_copies(images) for model in models]
    with target.writing() as draft:
        scans = {}
        for record in records:
            maker = next((i for i, hashes in enumerate(seen) if not record.twins & hashes), 0)
            mask = _segment(models[maker], record)
            name = f"{record.id}.png"
            write_png(draft / name, mask)
            scans[record.hash] = {"mask": name, "model": maker, "empty": not mask.any()}
        makers = [
            {"checkpoint": model.path, "trained_on": sorted(hashes)}
            for model, hashes in zip(models, seen, strict=True)
        ]
        write_json(draft / INDEX, {"models": makers, "scans": scans})
    return out


def _segment(model: CheckpointModel, record: Record) -> np.ndarray:
    found = [decide(model(to_bgr(read_scan(file)))) for file in shown_files(record)]
    parts = list(zip(record.scan_areas, found, strict=True))
    mask = combine(parts, (record.height, record.width)).mask
    if mask is None:
        raise MmbusError(f"{model.path} is not a segmentation model.")
    return mask
