"""The scans on which models differ most."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mmbus.data.labels import UNDIAGNOSED
from mmbus.evaluation.comparison import ScoredModel
from mmbus.evaluation.scorer import quality
from mmbus.report.overlay import draw_prediction, draw_reference

Panels = list[tuple[str, np.ndarray]]
SHOWN = {"malignant": 4, UNDIAGNOSED: 4, "benign": 2, "normal": 2}


def all_cases(models: Sequence[ScoredModel]) -> pd.DataFrame:
    """Return a row per model and scan, of each model's first repeat.

    A scan's ``disagreement``, from 0 to 1, is the gap between the highest and the lowest model.
    It is averaged over being marked, box IoU, Dice and the probability of the right class.
    """
    tables = {model.name: model.first.cases() for model in models}
    results = pd.concat(
        quality(cases).assign(marked=cases["marked"].astype(float), id=cases["id"])
        for cases in tables.values()
    ).groupby("id")
    gaps = (results.max() - results.min()).where(results.count() > 1)
    cases = pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
    return cases.assign(disagreement=cases["id"].map(gaps.mean(axis=1)))


def most_different(models: Sequence[ScoredModel], cases: pd.DataFrame) -> dict[str, Panels]:
    """Draw a few scans of each label, cancers first, and at most one of a group."""
    ranked = cases[cases["disagreement"] > 0]
    ranked = ranked.sort_values("disagreement", ascending=False, kind="stable")
    ranked = ranked.drop_duplicates("group")
    chosen = pd.concat(ranked[ranked["label"] == name].head(n) for name, n in SHOWN.items())
    return side_by_side(models, list(chosen["id"]))


def side_by_side(models: Sequence[ScoredModel], ids: Sequence[str]) -> dict[str, Panels]:
    """Draw each scan's reference, and what each model's first repeat found in it."""
    pictures: dict[str, Panels] = {}
    for name in ids:
        for model in models:
            for record, prediction in zip(
                model.first.records, model.first.predictions, strict=True
            ):
                if record.id != name:
                    continue
                if record.source not in pictures:
                    pictures[record.source] = [("Reference", draw_reference(record))]
                pictures[record.source].append((model.name, draw_prediction(record, prediction)))
    return pictures
