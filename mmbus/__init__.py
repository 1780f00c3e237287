"""Breast ultrasound on OpenMMLab. Configs register the modules by importing ``mmbus.plugin``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mmbus.catalog import config_path
from mmbus.compat import finder

if TYPE_CHECKING:
    from mmbus.inference.predictor import Predictor

__version__ = "0.1.0"
__all__ = ["__version__", "config_path", "load"]

finder.install()


def load(
    *runs: str | Path | Sequence[str | Path],
    threshold: float | None = None,
    min_score: float | None = None,
) -> "Predictor":
    """Load a run, a checkpoint or an export, several as an ensemble, or else the shipped model.

    ``threshold`` replaces the model's own for malignancy. ``min_score`` is the score from which a
    place counts as a lesion, by default 0.5.
    """
    from mmbus.inference.predictor import Predictor

    members = [run for each in runs for run in ([each] if isinstance(each, str | Path) else each)]
    return Predictor(members, threshold, min_score)
