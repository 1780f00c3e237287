"""UCapsNet as runs inside a run: stage 1, its masks, stage 2, and a test of the pair."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.dist import barrier, is_main_process

from mmbus.compat.distributed import join_processes
from mmbus.data.training_scans import TrainingScans
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.scans import INNER_FOLDS, require_diagnoses
from mmbus.datasets.stage_masks import INDEX
from mmbus.engine.custom_imports import FILES, add_imports
from mmbus.engine.hooks.checkpoint import BEST, LAST
from mmbus.engine.provenance import provenance, stamp
from mmbus.engine.runs import claimed, find_checkpoint
from mmbus.engine.settings import (
    SHORTHANDS,
    config_from,
    data_of,
    load_config,
    loader_settings,
)
from mmbus.errors import MmbusError
from mmbus.io.files import staged
from mmbus.models.scan_model import ScanModel
from mmbus.models.weights import read_checkpoint
from mmbus.workflows.masks import make_masks
from mmbus.workflows.testing import TestFlags, test
from mmbus.workflows.training import TrainFlags, apply_flags, default_folder, save_config, train

# What a pipeline's config may have at its top level. All else belongs to a stage.
_OWN_KEYS = {"seg", "cls", "cross_fit", "custom_imports", FILES, "work_dir", "data_root", "fold"}
# The two stages as one model are tested with these settings of stage 1.
_FROM_STAGE_ONE = (
    "default_scope",
    "default_hooks",
    "env_cfg",
    "visualizer",
    "test_cfg",
    "test_dataloader",
)


def is_pipeline(cfg: Config) -> bool:
    return "seg" in cfg and "cls" in cfg


def train_pipeline(cfg: Config, flags: TrainFlags) -> tuple[Path, Path]:
    """Train and test both stages. Return the run's folder and the test's."""
    if flags.resume not in (None, "auto"):
        raise MmbusError("A pipeline resumes from its own folder: give --resume no checkpoint.")
    cfg = assemble(cfg)
    folder = flags.work_dir or cfg.get("work_dir")

    # Stage 1 settles the data set, the fold and the seed, as any training does.
    seg = _stage(cfg, "seg")
    seg.merge_from_dict({key: cfg.pop(key) for key in SHORTHANDS if key in cfg})
    apply_flags(seg, flags, _stage_one_provenance(folder) if flags.resume else {})
    folder = Path(folder or default_folder(cfg.filename, seg))
    root, fold = data_of(seg.train_dataloader)
    dataset = open_dataset(root)
    require_diagnoses(dataset.root, dataset.records)  # for stage 2, before stage 1 takes hours
    flags = replace(flags, data=root, fold=fold, seed=seg.randomness.seed)
    for settings in loader_settings([cfg.seg, cfg.cls, cfg.test_dataloader]):
        settings.update(data_root=root, fold=fold)
    cfg.seg.randomness = cfg.cls.randomness = seg.randomness

    join_processes(seg)
    with claimed(folder, bool(flags.resume)):
        save_config(cfg, folder)
        make_stage_one(cfg, flags, folder)
        cls = _stage(cfg, "cls")
        cls.masks = str(folder / "masks")
        train(cls, replace(flags, work_dir=folder / "cls"), "cls.")
        if is_main_process():
            _join(cfg, folder)
        barrier()
    return folder, test(cfg, folder, TestFlags(data=root, fold=fold, launcher=flags.launcher))


def _stage_one_provenance(folder: str | Path | None) -> dict[str, Any]:
    """Return what a run's stage 1 trained with, or nothing if it has no checkpoint yet."""
    if folder and Path(folder, "seg", LAST).exists():
        return provenance(read_checkpoint(Path(folder, "seg", LAST)))
    return {}


def assemble(cfg: Config) -> Config:
    """Resolve both stages, and add what a Runner needs to test them as one model."""
    saved_by_a_run = cfg.get("model", {}).get("type") == "UCapsNet"
    stray = set() if saved_by_a_run else cfg.keys() - _OWN_KEYS
    if stray:
        key = min(stray)
        raise MmbusError(f"A pipeline has no {key}. Name its stage: seg.{key} or cls.{key}")
    seg, cls = _stage(cfg, "seg"), _stage(cfg, "cls")
    inherited = {key: seg[key] for key in _FROM_STAGE_ONE if key in seg}
    whole = config_from(inherited | cfg.to_dict(), cfg.filename)
    whole.seg, whole.cls = seg.to_dict(), cls.to_dict()
    whole.model = {
        "type": "UCapsNet",
        "segmenter": ScanModel.settings(seg),
        "classifier": ScanModel.settings(cls),
    }
    whole.test_pipeline = [{"type": "LoadImageFromFile"}, {"type": "mmseg.PackSegInputs"}]
    whole.test_dataloader.dataset.pipeline = whole.test_pipeline
    whole.test_evaluator = [seg.test_evaluator, cls.test_evaluator]
    return whole


def _stage(cfg: Config, name: str) -> Config:
    """A stage is a ``config`` with changes, or a whole config once it is resolved."""
    pipeline = cfg.to_dict()
    resolved = changes = pipeline[name]
    if "config" in changes:
        resolved = load_config(changes.pop("config"), changes).to_dict()
    add_imports(resolved, pipeline)  # a stage's checkpoint is loaded on its own too
    return config_from(resolved, f"{name}.py")


def make_stage_one(cfg: Config, flags: TrainFlags, folder: Path) -> None:
    """Train the U-Nets and write ``masks``, unless that is there already."""
    if (folder / "masks" / INDEX).exists():
        print(f"Stage 1 is finished: its masks are in {folder / 'masks'}")
        return
    # The main U-Net trains on all training scans, and each cross-fitted one on its half.
    halves = range(INNER_FOLDS) if cfg.cross_fit else []
    runs = []
    for inner in [None, *halves]:
        seg = _stage(cfg, "seg")
        for settings in loader_settings(seg.train_dataloader):
            settings["inner"] = inner
        name = "seg" if inner is None else f"seg_inner{inner}"
        runs.append(train(seg, replace(flags, work_dir=folder / name), "seg."))
    if is_main_process():
        print("Making stage 1's masks ...", flush=True)
        make_masks(runs, folder / "masks", flags.data)
    barrier()


def _join(cfg: Config, folder: Path) -> None:
    """Write the best checkpoints of both stages as one."""
    seg = read_checkpoint(find_checkpoint(folder / "seg"))
    cls = read_checkpoint(find_checkpoint(folder / "cls"))
    weights = {}
    for role, stage in (("segmenter", seg), ("classifier", cls)):
        for name, tensor in stage["state_dict"].items():
            weights[f"{role}.model.{name}"] = tensor
    trained_on = TrainingScans.union(TrainingScans.read(provenance(stage)) for stage in (seg, cls))
    meta = {
        "dataset_meta": seg["meta"]["dataset_meta"],
        "seed": seg["meta"]["seed"],
        "threshold": cls["meta"].get("threshold"),
        "threshold_source": cls["meta"].get("threshold_source"),
        "mmbus": stamp(cfg, trained_on),
    }
    with staged(folder / BEST) as draft:
        torch.save({"meta": meta, "state_dict": weights}, draft)
