"""Test a checkpoint on the stock Runner."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmdet.evaluation import DumpDetResults
from mmengine.config import Config
from mmengine.dist import barrier, broadcast_object_list, is_main_process
from mmengine.evaluator import DumpResults

from mmbus.compat.distributed import join_processes
from mmbus.data.dataset import Dataset
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.stage_masks import REFERENCE
from mmbus.engine.metrics import ScanMetric, scan_metrics
from mmbus.engine.provenance import provenance
from mmbus.engine.runs import find_checkpoint, holds_run, stock_runner
from mmbus.engine.settings import choose_data, choose_launcher, data_of, loader_settings, walk
from mmbus.errors import MmbusError
from mmbus.evaluation.strata import Strata, by_flags
from mmbus.io.files import write_json
from mmbus.io.output_kinds import SCORES, TEST_PREDICTIONS
from mmbus.io.outputs import OutputFolder
from mmbus.models.weights import read_checkpoint
from mmbus.report.results import Scoring, write_report


@dataclass(frozen=True)
class TestFlags:
    """The flags of ``mmbus test``."""

    data: str | Path | None = None
    fold: int | None = None
    part: str | None = None
    work_dir: str | Path | None = None
    out: str | None = None
    show: bool = False
    show_dir: str | None = None
    wait_time: float = 2.0
    tta: bool = False
    launcher: str = "none"
    by: Sequence[str] = ()
    table: Path | None = None


def test(cfg: Config, checkpoint: str | Path, flags: TestFlags) -> Path:
    """Test, and return the folder that has the predictions, the metrics and the report."""
    if flags.out and not flags.out.endswith((".pkl", ".pickle")):
        raise MmbusError("--out must end in .pkl or .pickle.")
    cfg.load_from, cfg.resume = find_checkpoint(checkpoint), False
    trained, threshold_source = _read_meta(cfg.load_from)
    choose_data(cfg, flags.data, flags.fold, trained)
    notes = _caveats(cfg, trained)
    for settings in loader_settings(cfg.test_dataloader):
        settings["part"] = flags.part or settings["part"]
    strata, table_notes = _strata(cfg, flags)
    notes += table_notes
    choose_launcher(cfg, flags.launcher)
    folder = _folder(cfg, flags)
    predictions = OutputFolder(folder, TEST_PREDICTIONS, overwrite=True)
    scores = OutputFolder(folder, SCORES, overwrite=True)
    cfg.work_dir = str(folder / "logs")  # the Runner writes the config there, unasked
    if flags.tta:
        _augment(cfg)

    join_processes(cfg)
    with _shared_draft(predictions) as draft:
        if flags.show or flags.show_dir:
            _draw(cfg, flags, folder, draft)
        logged, metrics = _run(cfg, flags, draft)
    if is_main_process():
        with scores.writing() as draft:
            if metrics:
                _report(cfg, metrics, draft, notes, strata, threshold_source)
            else:
                values = {name: {"value": float(value)} for name, value in logged.items()}
                write_json(draft / "metrics.json", {"metrics": values})
    return folder


def _read_meta(path: str) -> tuple[dict[str, Any], str | None]:
    """Return a checkpoint's provenance, and how its threshold was chosen."""
    checkpoint = read_checkpoint(path)
    return provenance(checkpoint), checkpoint.get("meta", {}).get("threshold_source")


@contextmanager
def _shared_draft(target: OutputFolder) -> Iterator[Path]:
    """Yield the main process's draft to all processes, since each draws its own scans."""
    with target.writing() if is_main_process() else nullcontext() as draft:
        shared: list[Any] = [draft]
        broadcast_object_list(shared)
        yield shared[0]
        barrier()


def _run(cfg: Config, flags: TestFlags, draft: Path) -> tuple[dict[str, Any], list[ScanMetric]]:
    """Return the Runner's values, and mmbus's own metrics. The first writes the predictions."""
    with stock_runner(cfg) as runner:
        metrics = scan_metrics(runner.test_evaluator)
        if metrics:
            metrics[0].out_dir = str(draft)
        if flags.out:  # it goes first, before a metric adds its prediction to the samples
            dump = DumpDetResults if cfg.default_scope == "mmdet" else DumpResults
            runner.test_evaluator.metrics.insert(0, dump(flags.out))
        return runner.test(), metrics


def _caveats(cfg: Config, trained: dict[str, Any]) -> list[str]:
    """Say what makes these metrics other than those of the model as it was trained."""

    def pipelines(content: dict[str, Any]) -> list[Any]:
        parts = [content.get("model"), content.get("test_dataloader")]
        return [node["pipeline"] for node in walk(parts) if "pipeline" in node]

    notes = []
    if trained and pipelines(trained["config"]) != pipelines(cfg.to_dict()):
        notes.append("This config prepares scans differently from the one saved in the checkpoint.")
    if any(each.get("masks") == REFERENCE for each in loader_settings(cfg.test_dataloader)):
        notes.append("Stage 2 was given the reference masks, which give the label away.")
    if cfg.default_hooks.get("provenance", {}).get("allow_seen"):
        notes.append("The check against scans that the model trained on was turned off.")
    return notes


def _strata(cfg: Config, flags: TestFlags) -> tuple[Strata, list[str]]:
    """Read the columns before the test, so that a wrong name costs no time."""
    if not flags.by and not flags.table:
        return {}, []
    root, _ = data_of(cfg.test_dataloader)
    return by_flags(open_dataset(root), flags.by, flags.table)


def _report(
    cfg: Config,
    metrics: list[ScanMetric],
    draft: Path,
    notes: list[str],
    strata: Strata,
    threshold_source: str | None,
) -> None:
    """Write the report of ``mmbus score``, from what the metrics have scored."""
    settings = next(loader_settings(cfg.test_dataloader))
    dataset = Dataset(settings["data_root"])
    name, run = Path(cfg.filename).stem, Path(cfg.load_from).parent
    scoring = Scoring(dataset, settings["fold"], settings["part"], name, run, notes, strata)
    scoring.threshold_source = threshold_source or scoring.threshold_source
    assert metrics[0].written
    scored = [task for metric in metrics for task in metric.scored]
    write_report(draft, scoring, *metrics[0].written, scored)


def _folder(cfg: Config, flags: TestFlags) -> Path:
    """Return the test's folder. It is never a run's own, since a run may get many tests."""
    if flags.work_dir and not holds_run(Path(flags.work_dir)):
        return Path(flags.work_dir)
    checkpoint = Path(cfg.load_from)
    run = flags.work_dir or (checkpoint.parent if checkpoint.is_file() else "work_dirs")
    root, fold = data_of(cfg.test_dataloader)
    name = f"{checkpoint.stem}_{Path(root).name}_fold{fold}"
    if flags.part:
        name += f"_{flags.part}"
    if flags.tta:
        name += "_tta"
    return Path(run, "test", name)


def _draw(cfg: Config, flags: TestFlags, folder: Path, draft: Path) -> None:
    """Pictures within the test's folder are part of its output, so they go to its draft."""
    out_dir = None
    if flags.show_dir:
        pictures = (folder / flags.show_dir).resolve()
        if pictures.is_relative_to(folder.resolve()):
            pictures = draft.resolve() / pictures.relative_to(folder.resolve())
        out_dir = str(pictures)
    cfg.default_hooks.overlay = {
        "type": "OverlayHook",
        "out_dir": out_dir,
        "show": flags.show,
        "wait_time": flags.wait_time,
    }


def _augment(cfg: Config) -> None:
    """Use the config's ``tta_pipeline``, or else the test pipeline with and without a mirror."""
    if not cfg.get("tta_model"):
        raise MmbusError("--tta needs a tta_model in the config.")
    dataset = cfg.test_dataloader.dataset
    *steps, pack = dataset.pipeline
    flips = [{"type": "RandomFlip", "prob": prob} for prob in (0.0, 1.0)]
    mirrored = [*steps, {"type": "TestTimeAug", "transforms": [flips, [pack]]}]
    dataset.pipeline = cfg.get("tta_pipeline", mirrored)
    cfg.model = {**cfg.tta_model, "module": cfg.model}
