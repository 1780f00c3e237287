"""A run's training curves, from MMEngine's logs."""

import contextlib
import json
from pathlib import Path

import pandas as pd

VALIDATION = ("ap", "dice", "accuracy")


def read_curves(run: Path) -> dict[str, pd.DataFrame]:
    """Return per-epoch ``loss`` and validation figures (in percent) of a run, or of its stages."""
    stages = {"": run, "Stage 1": run / "seg", "Stage 2": run / "cls"}
    curves = {name: _read(folder) for name, folder in stages.items()}
    return {name: curve for name, curve in curves.items() if "loss" in curve}


def _read(folder: Path) -> pd.DataFrame:
    """An epoch that was repeated after a resume counts as its last attempt.

    Keys lose their ``prefix/``, which the logs of older runs don't have.
    """
    curve = pd.DataFrame()
    for log in sorted(folder.glob("*/vis_data/scalars.json")):
        rows = []
        for line in log.read_text().splitlines():
            with contextlib.suppress(ValueError):  # a kill can cut the last line short
                row = {key.rpartition("/")[2]: value for key, value in json.loads(line).items()}
                rows.append({"epoch": row["step"]} | row)  # validation logs its epoch as the step
        if rows:
            curve = pd.DataFrame(rows).groupby("epoch").mean().combine_first(curve)
    return curve.assign(**{name: 100 * curve[name] for name in VALIDATION if name in curve})
