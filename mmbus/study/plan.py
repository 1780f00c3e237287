"""A study's jobs. A job's folder is named by all that decides its result, so none goes stale."""

import copy
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmbus.data.dataset import Dataset
from mmbus.data.sites import fold_name
from mmbus.engine.custom_imports import FILES, source_files
from mmbus.engine.settings import importing, load_config, loader_settings, walk
from mmbus.errors import MmbusError
from mmbus.study.papers import Row
from mmbus.workflows.ucapsnet import assemble, is_pipeline

DONE = "job.json"
_STAGE_KEYS = ("seg.", "cls.", "cross_fit")


@dataclass(frozen=True)
class Study:
    """``stage1`` is the pipeline config whose masks feed the rows that are a stage 2 alone."""

    rows: Sequence[Row]
    data: Dataset
    out: Path
    folds: Sequence[int]
    seeds: Sequence[int] = (0,)
    options: dict[str, Any] = field(default_factory=dict)
    amp: bool = False
    external: Dataset | None = None
    stage1: str = "ucapsnet_busi"


@dataclass(frozen=True, eq=False)
class Job:
    """Train and test a ``row``, or without one make the masks that other jobs wait for."""

    row: Row | None
    config: dict[str, Any]
    name: str
    data: Path
    fold: int
    seed: int
    amp: bool
    folder: Path
    external: Path | None
    external_folder: Path | None
    masks_from: "Job | None"
    fold_name: str

    def __str__(self) -> str:
        return f"{self.row.label if self.row else 'stage 1'}, {self.fold_name}, seed {self.seed}"

    @property
    def is_done(self) -> bool:
        return all((f / DONE).exists() for f in (self.folder, self.external_folder) if f)


def plan(study: Study) -> list[Job]:
    """List the jobs seed by seed and fold by fold, so that a study cut short is still paired."""
    for fold in study.folds:
        study.data.check_fold(fold)
    data = _fingerprint(study.data)
    external = study.external.root if study.external else None
    external_name = f"external_{_fingerprint(study.external)}" if study.external else ""
    configs = [_resolve(row.config, study.options) for row in study.rows]
    stage1 = _resolve(study.stage1, study.options) if any(map(_needs_masks, configs)) else None
    if stage1 and not is_pipeline(stage1):
        raise MmbusError("--stage1 takes a pipeline config, such as ucapsnet_small_busi.")

    def job(row: Row | None, cfg: Config, fold: int, seed: int, masks: Job | None = None) -> Job:
        name = Path(cfg.filename).stem if row else "stage1"
        content = cfg.to_dict()
        deciding = content if row else [content["seg"], content["cross_fit"]]
        inputs = [_weights(deciding), data, study.amp, masks and masks.folder.name]
        key = _digest([_with_code(deciding), *inputs])
        folder = study.out.resolve() / "runs" / name / f"fold{fold}_seed{seed}_{key}"
        return Job(
            row=row,
            config=content,
            name=name,
            data=study.data.root,
            fold=fold,
            seed=seed,
            amp=study.amp,
            folder=folder,
            external=external,
            external_folder=folder / external_name if external else None,
            masks_from=masks,
            fold_name=fold_name(study.data, fold),
        )

    jobs = []
    for seed in dict.fromkeys(study.seeds):
        for fold in dict.fromkeys(study.folds):
            masks = job(None, stage1, fold, seed) if stage1 else None
            jobs += [masks] if masks else []
            for row, cfg in zip(study.rows, configs, strict=True):
                jobs.append(job(row, cfg, fold, seed, masks if _needs_masks(cfg) else None))
    return jobs


def _resolve(config: str, options: dict[str, Any]) -> Config:
    """Options that name a stage go to pipelines. The others go to plain configs and to stage 2."""
    staged = {key: value for key, value in options.items() if key.startswith(_STAGE_KEYS)}
    plain = {key: value for key, value in options.items() if key not in staged}
    if not is_pipeline(load_config(config)):
        return load_config(config, plain)
    return assemble(load_config(config, {f"cls.{key}": v for key, v in plain.items()} | staged))


def _needs_masks(cfg: Config) -> bool:
    loaders = loader_settings(cfg.get("train_dataloader"))
    return not cfg.get("masks") and any(settings.get("masks", "") is None for settings in loaders)


def _with_code(config: Any) -> Any:
    """Return a copy in which the user's modules count by their content, and not by their place."""
    config = copy.deepcopy(config)
    for settings in importing(config):
        if FILES in settings:
            files = source_files(settings)
            settings[FILES] = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return config


def _weights(config: Any) -> list[str]:
    """Fingerprint the local files that a config starts from."""
    sources = [node.get(key) for node in walk(config) for key in ("checkpoint", "load_from")]
    files = [Path(each) for each in sources if isinstance(each, str) and Path(each).is_file()]
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def _fingerprint(dataset: Dataset) -> str:
    files = [dataset.root / name for name in ("dataset.json", "manifest.csv", "lesions.csv")]
    files += [path for record in dataset.records for path in (record.image, *record.masks)]
    return _digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[:8]
