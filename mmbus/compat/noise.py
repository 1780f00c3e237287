"""Warnings about OpenMMLab's own code, on which a user cannot act."""

import logging
import warnings

_MESSAGES = (
    "pkg_resources is deprecated",
    "torch.meshgrid: in an upcoming release",
    r"`torch\.(jit|cuda\.amp)\.",
    "``build_loss`` would be deprecated",
    "Default ``avg_non_ignore`` is False",
    "The draw is False",
    "To copy construct from a tensor",
    "Failed to add .*, please provide the `save_dir`",
)
_LOG_LINES = (
    '"FileClient" will be deprecated',
    '"HardDiskBackend" is the alias',
    "resumed key: loop_stage",
    "Exp name:",
    "paramwise_options",
)


def silence_deprecations() -> None:
    for category in (DeprecationWarning, FutureWarning):
        warnings.filterwarnings(
            "ignore", category=category, module="mm(engine|cv|det|seg|pretrain)"
        )
    for message in _MESSAGES:
        warnings.filterwarnings("ignore", message)


def is_not_noise(record: logging.LogRecord) -> bool:
    """A filter for MMEngine's logger."""
    message = str(record.msg)
    return not (message.startswith(_LOG_LINES) or message.endswith("its requires_grad=False"))
