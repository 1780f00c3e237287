"""The error of predicted measurements against those of a data set's reference masks.

    python benchmarks/measurements.py DATA PREDICTIONS...

Each PREDICTIONS is a folder from ``mmbus predict DATA`` or ``mmbus test``, such as one per fold.
Both masks are measured here, in the same way and in the data set's millimetres. A reference lesion
is paired with the finding that overlaps it most, however little. Those without one are counted.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mmbus.data.areas.area import best_area
from mmbus.data.dataset import Dataset, Record
from mmbus.data.lesions import Lesion
from mmbus.evaluation.readers import read_predictions
from mmbus.findings.measuring import measured
from mmbus.findings.predictions import Prediction
from mmbus.io.spacing import Region

SIZES = {"Long axis": "diameter_mm", "Short axis": "short_axis_mm", "Depth": "depth_mm"}
Pair = tuple[Lesion, Lesion | None]


def pairs_of(record: Record, prediction: Prediction) -> Iterator[Pair]:
    """Yield each reference lesion with its finding, both measured."""
    shape, findings = (record.height, record.width), prediction.findings
    for reference in filter(lambda lesion: lesion.mask, record.lesions):
        drawn = reference.mask.in_scan(shape)
        overlaps = [overlap(drawn, finding) for finding in findings]
        found = findings[int(np.argmax(overlaps))] if any(overlaps) else None
        yield in_millimetres(reference, record), found and in_millimetres(found, record)


def overlap(drawn: np.ndarray, finding: Lesion) -> int:
    if finding.mask:
        return int((drawn[finding.mask.window] & finding.mask.pixels).sum())
    x1, y1, x2, y2 = (max(round(side), 0) for side in finding.box)
    return int(drawn[y1:y2, x1:x2].sum())


def in_millimetres(lesion: Lesion, record: Record) -> Lesion:
    skin = best_area(record.scan_areas, lesion.box).y1
    return measured(lesion, [Region.everywhere(record.pixel_mm, record.pixel_mm)], skin)


def errors(pairs: list[tuple[Lesion, Lesion]]) -> pd.DataFrame:
    rows = {}
    for name, key in SIZES.items():
        reference, found = np.array([[getattr(each, key) for each in pair] for pair in pairs]).T
        error = found - reference
        rows[name] = {
            "Median of references (mm)": np.median(reference),
            "Median absolute error (mm)": np.median(np.abs(error)),
            "Mean absolute error (mm)": np.abs(error).mean(),
            "Mean error (mm)": error.mean(),
            "Within 2 mm (%)": 100 * (np.abs(error) <= 2).mean(),
        }
    return pd.DataFrame(rows).T.round(2)


def report(data: Path, folders: list[Path]) -> str:
    dataset, by_id = Dataset(data), {}
    for folder in folders:
        predictions = read_predictions(folder, dataset)
        own = [record for record in dataset.records if record.id in predictions.by_id]
        if any(record.twins & predictions.trained_on for record in own):
            raise SystemExit(f"The model of {folder} trained on some of these scans.")
        if by_id.keys() & predictions.by_id.keys():
            raise SystemExit(f"{folder} has scans that an earlier folder has too.")
        by_id |= predictions.by_id
    records = [record for record in dataset.records if record.id in by_id and record.pixel_mm]
    pairs = [pair for record in records for pair in pairs_of(record, by_id[record.id])]
    detected = [(reference, found) for reference, found in pairs if found]
    if not detected:
        raise SystemExit("No lesion with a mask and a pixel size was detected.")
    same = sum(reference.parallel == found.parallel for reference, found in detected)
    upright = [found for reference, found in detected if not reference.parallel]
    return (
        f"{len(records)} scans with a pixel size, {len(pairs)} lesions, {len(detected)} detected\n"
        f"{errors(detected).to_string()}\n"
        f"The orientation agrees for {same} of {len(detected)}, and for "
        f"{sum(not found.parallel for found in upright)} of the {len(upright)} not parallel"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("predictions", type=Path, nargs="+")
    args = parser.parse_args()
    print(report(args.data, args.predictions))
