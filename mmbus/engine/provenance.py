"""What a checkpoint says of its own making, under ``meta["mmbus"]``."""

from importlib.metadata import version
from typing import Any

from mmengine.config import Config

import mmbus
from mmbus.data.training_scans import TrainingScans
from mmbus.engine.ignored_keys import drop_ignored_keys
from mmbus.engine.settings import loader_settings
from mmbus.io.files import FORMAT, check_format

_LIBRARIES = ("torch", "mmengine", "mmdet", "mmsegmentation", "mmpretrain", "timm")


def stamp(cfg: Config, trained_on: TrainingScans) -> dict[str, Any]:
    """Describe a model of ``cfg`` that has learnt from these scans."""
    data = next(loader_settings(cfg.get("test_dataloader") or cfg.train_dataloader), {})
    return {
        "format": FORMAT,
        "config": cfg.to_dict(),
        "all_keys_used": True,
        "data": data.get("data_root"),
        "fold": data.get("fold"),
        "masks": data.get("masks"),
        **trained_on.stored(),
        "versions": {"mmbus": mmbus.__version__} | {name: version(name) for name in _LIBRARIES},
    }


def provenance(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return a checkpoint's stamp, which is empty if mmbus did not write it."""
    found = checkpoint.get("meta", {}).get("mmbus", {})
    check_format(found, "The checkpoint")
    if found and not found.get("all_keys_used"):
        drop_ignored_keys(found["config"].get("model", {}))
    return found
