"""Importing this registers all of mmbus: ``custom_imports = dict(imports=["mmbus.plugin"])``."""

import mmbus.compat.stack

# isort: split
import mmbus.compat.distributed
import mmbus.datasets
import mmbus.engine.hooks
import mmbus.engine.metrics
import mmbus.engine.optim
import mmbus.models  # noqa: F401
