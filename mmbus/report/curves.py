"""A run's training curves, from MMEngine's logs."""

import contextlib
import json
from pathlib import Path

import pandas as pd

VALIDATION = ("ap", "dice", "accuracy")


def read_curves(run: Path) -> dict[str, pd.DataFrame]:
    """Return per-epoch ``loss`` and validation metrics (in percent) of a run, or of its stages."""
    stages = {"": run, "Stage 1": run / "seg", "Stage 2": run / "cls"}
    curves = {name: _read(folder) for name, folder in stages.items()}
    return {name: curve for name, curve in curves.items() if "loss" in curve}


def _read(folder: Path) -> pd.DataFrame:
    """Average a run's logs by epoch. An epoch repeated after a resume counts as its last try."""
    curve = pd.DataFrame()
    for log in sorted(folder.glob("*/vis_data/scalars.json")):
        if rows := _read_log(log):
            later = pd.DataFrame(rows).groupby("epoch").mean()
            curve = later.combine_first(curve)
    in_percent = {name: 100 * curve[name] for name in VALIDATION if name in curve}
    return curve.assign(**in_percent)


def _read_log(path: Path) -> list[dict[str, float]]:
    """Keys lose their ``prefix/``, which the logs of older runs don't have."""
    rows = []
    for line in path.read_text().splitlines():
        with contextlib.suppress(ValueError):  # a kill can cut the last line short
            row = {key.rpartition("/")[2]: value for key, value in json.loads(line).items()}
            row.setdefault("epoch", row["step"])  # validation logs its epoch as the step
            rows.append(row)
    return rows
