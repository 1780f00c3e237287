"""A run's folder, and the stock Runner that works in it."""

import contextlib
import io
import logging
import re
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import barrier, is_main_process
from mmengine.registry import RUNNERS, DefaultScope
from mmengine.runner import Runner

from mmbus.compat.noise import is_not_noise
from mmbus.engine.hooks.checkpoint import BEST, LAST
from mmbus.engine.settings import LOADERS, walk
from mmbus.errors import MmbusError
from mmbus.io.files import clear_drafts, locked


def find_checkpoint(path: str | Path) -> str:
    """Return a checkpoint's path or URL. A run's folder stands for its best checkpoint."""
    if "://" in str(path):
        return str(path)
    for candidate in (Path(path), Path(path, BEST), Path(path, LAST)):
        if candidate.is_file():
            return str(candidate)
    known = sorted(Path("work_dirs").glob(f"*/*/{BEST}"))[:10]
    advice = "\n  ".join(["Found here:", *map(str, known)]) if known else "Train one first."
    raise MmbusError(f"There is no checkpoint at {path}. {advice}")


def holds_run(folder: Path) -> bool:
    return any(folder.glob("*.pth")) or any(folder.glob(f"*/{LAST}"))


@contextlib.contextmanager
def claimed(folder: Path, resume: bool) -> Iterator[None]:
    """Hold ``folder`` for this training alone, if it is unused or being resumed."""
    if not resume and holds_run(folder):
        raise MmbusError(
            f"{folder} already holds a run. Add --resume to continue it, "
            "or choose another --work-dir or --seed."
        )
    barrier()
    with contextlib.ExitStack() as stack:
        if is_main_process():
            stack.enter_context(locked(folder, f"Another process is training into {folder}."))
            clear_drafts(folder)
        yield


@contextlib.contextmanager
def stock_runner(cfg: Config) -> Iterator[Runner]:
    """Yield a Runner, and leave the caller's default scope as it was.

    The environment, config and hook listings go to the log file only.
    """
    for name in LOADERS:
        if cfg.get(name) and not cfg[name].get("num_workers"):
            cfg[name].pop("persistent_workers", None)
    # Loggers, message hubs and visualisers are shared by name within a process.
    name = f"{Path(cfg.filename or 'run').stem}_{uuid.uuid4().hex[:6]}"
    cfg.setdefault("experiment_name", name)
    if cfg.get("visualizer"):
        cfg.visualizer.name = name
    # The Runner prints its config for each log and checkpoint, and yapf takes 0.2 s each time.
    cfg = Config(cfg._cfg_dict, cfg.text, cfg.filename, format_python_code=False)
    scope = cfg.get("default_scope", "mmengine")
    with DefaultScope.overwrite_default_scope(scope), _naming_unknown_keys(cfg):
        with contextlib.redirect_stdout(io.StringIO()):
            runner = RUNNERS.build(cfg) if "runner_type" in cfg else Runner.from_cfg(cfg)
        runner.logger.addFilter(is_not_noise)
        for handler in runner.logger.handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.setStream(sys.stdout)
        yield runner


@contextlib.contextmanager
def _naming_unknown_keys(cfg: Config) -> Iterator[None]:
    """A config key that no module takes is the user's slip, and gets a message, not a traceback."""
    try:
        yield
    except TypeError as error:
        unknown = re.search(r"__init__\(\) got an unexpected keyword argument '(\w+)'", str(error))
        owners = [node for node in walk(cfg.to_dict()) if unknown and unknown[1] in node]
        if not unknown or not owners:
            raise
        owner = f" of {owners[0]['type']}" if len(owners) == 1 and "type" in owners[0] else ""
        raise MmbusError(f"The config's key {unknown[1]!r} is no setting{owner}.") from error
