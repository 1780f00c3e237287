"""Train a config on the stock Runner."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mmengine.config import Config
from mmengine.device import get_device
from mmengine.dist import barrier, is_main_process
from mmengine.runner import Runner, find_latest_checkpoint

from mmbus.compat.device import describe_device
from mmbus.compat.distributed import join_processes
from mmbus.engine.hooks.checkpoint import LAST
from mmbus.engine.hooks.loading import bare_model
from mmbus.engine.hooks.progress import ProgressHook
from mmbus.engine.provenance import provenance
from mmbus.engine.runs import claimed, find_checkpoint, stock_runner
from mmbus.engine.settings import choose_data, choose_launcher, data_of
from mmbus.errors import MmbusError
from mmbus.io.files import staged, write_text
from mmbus.models.weights import WeightsError, read_checkpoint

# These describe one invocation. In a saved config they would send the next tool into this run.
_NOT_SAVED = ("work_dir", "resume", "load_from", "launcher", "experiment_name")


@dataclass(frozen=True)
class TrainFlags:
    """The flags of ``mmbus train``. ``resume`` is a checkpoint, or "auto" for the last one."""

    data: str | Path | None = None
    fold: int | None = None
    seed: int | None = None
    work_dir: str | Path | None = None
    resume: str | None = None
    amp: bool = False
    auto_scale_lr: bool = False
    launcher: str = "none"


def train(cfg: Config, flags: TrainFlags, option_prefix: str = "") -> Path:
    """Train, and return the run's folder. ``option_prefix`` is a stage's key in a pipeline."""
    resume = _resume_request(cfg, flags)
    folder, source = _choose_run(cfg, flags, resume)
    cfg.work_dir, cfg.resume = str(folder), bool(source)
    if source or cfg.get("load_from"):
        cfg.load_from = find_checkpoint(source or cfg.load_from)

    join_processes(cfg)
    own_checkpoint = not source or Path(source).resolve().parent == folder.resolve()
    with (
        claimed(folder, bool(resume) and own_checkpoint),
        _config_kept_on_failure(folder / Path(cfg.filename).name, folder / LAST),
        stock_runner(cfg) as runner,
    ):
        save_config(cfg, folder)
        runner.register_hook(ProgressHook())
        runner.logger.info(f"Training on {describe_device()}, into {folder}")
        if not len(runner.train_dataloader):
            count = len(runner.train_dataloader.dataset)
            raise MmbusError(
                f"The {count} training scans don't fill one batch. Add scans, or: "
                f"--cfg-options {option_prefix}train_dataloader.batch_size=1"
            )
        try:
            runner.train()
        except WeightsError as error:
            raise MmbusError(f"{error}\n{_remedy(runner, error, option_prefix)}") from error
    barrier()
    return folder


def _resume_request(cfg: Config, flags: TrainFlags) -> str | None:
    """Return a checkpoint, "auto" or ``None``: by the flag, or else by the config's ``resume``."""
    if flags.resume:
        return flags.resume
    if cfg.get("resume"):
        return cfg.get("load_from") or "auto"
    return None


def _choose_run(cfg: Config, flags: TrainFlags, resume: str | None) -> tuple[Path, str | None]:
    """Apply the flags. Return the run's folder, and the checkpoint to resume from, if any.

    A resumed run keeps its checkpoint's data set and fold. The default folder is named after
    those, so only once they are settled can it be searched for a checkpoint.
    """
    folder = flags.work_dir or cfg.get("work_dir")
    source = _resume_source(resume, folder)
    if source and not folder and Path(source).is_file():
        folder = Path(source).parent
    trained = provenance(read_checkpoint(source)) if source else {}
    apply_flags(cfg, flags, trained)
    folder = Path(folder or default_folder(cfg.filename, cfg))
    return folder, source or _resume_source(resume, folder)


def apply_flags(cfg: Config, flags: TrainFlags, trained: dict[str, object] | None = None) -> None:
    choose_data(cfg, flags.data, flags.fold, trained)
    choose_launcher(cfg, flags.launcher)
    cfg.setdefault("randomness", {"seed": None})
    if flags.seed is not None:
        cfg.randomness.seed = flags.seed
    if flags.amp:
        use_mixed_precision(cfg)
    if flags.auto_scale_lr:
        if "base_batch_size" not in (cfg.get("auto_scale_lr") or {}):
            raise MmbusError("--auto-scale-lr needs auto_scale_lr.base_batch_size in the config.")
        cfg.auto_scale_lr.enable = True


def use_mixed_precision(cfg: Config) -> None:
    cfg.optim_wrapper.type = "Bf16OptimWrapper" if get_device() == "cpu" else "AmpOptimWrapper"


def default_folder(config: str, cfg: Config) -> Path:
    root, fold = data_of(cfg.train_dataloader)
    name = f"{Path(root).name}_fold{fold}_seed{cfg.randomness.get('seed')}"
    return Path("work_dirs", Path(config).stem, name)


def save_config(cfg: Config, folder: Path) -> None:
    if is_main_process():
        saved = copy.deepcopy(cfg)
        for key in _NOT_SAVED:
            saved.pop(key, None)
        with staged(folder / Path(cfg.filename).name) as draft:
            saved.dump(draft)


@contextmanager
def _config_kept_on_failure(config: Path, last: Path) -> Iterator[None]:
    """A resume that is refused must not leave its config in place of the run's own."""
    if not config.exists() or not last.exists():
        yield
        return
    text, last_saved = config.read_text("utf-8"), last.stat().st_mtime_ns
    try:
        yield
    except BaseException:
        saved_nothing = last.stat().st_mtime_ns == last_saved
        if saved_nothing and is_main_process():
            write_text(config, text)
        raise


def _resume_source(resume: str | None, folder: str | Path | None) -> str | None:
    """Return the checkpoint that ``resume`` names. "auto" may find none in ``folder``."""
    if resume is None:
        return None
    if resume != "auto":
        return find_checkpoint(Path(resume, LAST) if Path(resume).is_dir() else resume)
    if folder and Path(folder, LAST).is_file():
        return str(Path(folder, LAST))
    if folder and Path(folder, "last_checkpoint").is_file():
        return find_latest_checkpoint(folder)
    return None


def _remedy(runner: Runner, error: WeightsError, option_prefix: str) -> str:
    """Say which options do without the pretrained weights that could not be had."""
    names = {module: name for name, module in bare_model(runner).named_modules()}
    key = f"{option_prefix}model.{names[error.module]}.init_cfg"
    return (
        f"To use a local file, add:           --cfg-options {key}.checkpoint=FILE\n"
        f"To start from random weights, add:  --cfg-options {key}=None"
    )
