"""Breast ultrasound on OpenMMLab. Configs register the modules by importing ``mmbus.plugin``."""

from pathlib import Path
from typing import TYPE_CHECKING

from mmbus.catalog import config_path
from mmbus.compat import finder

if TYPE_CHECKING:
    from mmbus.inference.predictor import Predictor

__version__ = "0.1.0"
__all__ = ["__version__", "config_path", "load"]

finder.install()


def load(run: str | Path) -> "Predictor":
    """Load a run's best checkpoint, or any checkpoint, to predict on scans."""
    from mmbus.inference.predictor import Predictor

    return Predictor(run)
