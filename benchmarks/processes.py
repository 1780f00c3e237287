"""Work in a new process, so that neither its imports nor its memory count in another's timing."""

import contextlib
import io
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import Any


def apart(module: str, function: str, *args: Any) -> Any:
    """Call a module's function in a new process, and return its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, module, function, *args).result()


def _call(module: str, function: str, *args: Any) -> Any:
    multiprocessing.set_start_method("fork", force=True)  # for the loaders, as in a real run
    with contextlib.redirect_stdout(io.StringIO()):
        return getattr(import_module(module), function)(*args)
