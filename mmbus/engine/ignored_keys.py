"""Config keys that mmbus 0.1.0 ignored. Its checkpoints are of the model without them."""

from typing import Any

from mmbus.engine.settings import walk

_IGNORED = {
    "ECA": ("kernel_size",),
    "EnhancedUNetHead": ("act_cfg", "conv_cfg"),
    "LesionNet": ("neck", "init_cfg", "train_cfg", "test_cfg", "pretrained"),
    "PooledFPN": ("add_extra_convs", "relu_before_extra_convs"),
}


def drop_ignored_keys(model: dict[str, Any]) -> None:
    """Make an old checkpoint's model config describe the model that was trained."""
    for node in walk(model):
        kind = str(node.get("type")).rpartition(".")[2]
        for key in _IGNORED.get(kind, ()):
            node.pop(key, None)
        if kind in ("ScanDetPreprocessor", "ScanSegPreprocessor") and node.get("mean") is None:
            node.pop("std", None)
