"""Read a config, and point all its loaders at one data set and fold."""

import argparse
import copy
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config, DictAction

from mmbus.catalog import config_path
from mmbus.datasets.locate import open_dataset
from mmbus.datasets.stage_masks import REFERENCE, StageMasks, default_folder
from mmbus.engine.custom_imports import import_custom, note_files
from mmbus.errors import MmbusError

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")
SHORTHANDS = ("data_root", "fold", "masks")


def parse_options(pairs: Sequence[str]) -> dict[str, Any]:
    """Parse the ``KEY=VALUE`` words of ``--cfg-options`` as MMEngine does."""
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise MmbusError(f"--cfg-options takes KEY=VALUE, not {bad[0]}")
    parsed = argparse.Namespace()
    DictAction([], "options")(argparse.ArgumentParser(), parsed, pairs)
    return parsed.options


def load_config(config: str | Path, options: dict[str, Any] | None = None) -> Config:
    """Read a config by path or name, with ``options`` as in ``--cfg-options``."""
    path = config_path(config)
    try:
        cfg = Config.fromfile(path, import_custom_modules=False)
        cfg.merge_from_dict(options or {})
    except (OSError, SyntaxError, NameError, KeyError, TypeError) as error:
        raise MmbusError(f"Cannot read the config {path}: {error}") from error
    for settings in importing(cfg._cfg_dict):
        note_files(settings, Path(path))
        import_custom(settings)
    return cfg


def config_from(content: dict[str, Any], filename: str) -> Config:
    """Make a config of a copy of resolved content. A run saves it as ``filename``."""
    import_modules(content)
    return Config(copy.deepcopy(content), cfg_text="\n", filename=filename)


def import_modules(content: dict[str, Any]) -> None:
    """Import what a resolved config needs, such as the one that a checkpoint holds."""
    for settings in importing(content):
        import_custom(settings)


def importing(content: Any) -> list[dict[str, Any]]:
    """Return the parts of a config with ``custom_imports``: itself, and a pipeline's stages."""
    return [node for node in walk(content) if "custom_imports" in node]


def choose_data(
    cfg: Config, data: str | Path | None, fold: int | None, trained: dict[str, Any] | None = None
) -> None:
    """Set the data set, the fold and stage 1's masks of every loader, and check that they exist.

    The arguments come first, then a top-level ``data_root``, ``fold`` or ``masks`` in the config,
    then those that a checkpoint was ``trained`` with, and last what each loader says itself.
    """
    if data or fold is not None:
        data_of([cfg.get(name) for name in LOADERS])  # raises if the flags would change nothing
    trained = trained or {}
    trained_root = trained.get("data")
    if trained_root and not Path(trained_root).exists():
        trained_root = None  # the checkpoint has come from another machine
    roots = [data, cfg.pop("data_root", None), trained_root]
    folds = [fold, cfg.pop("fold", None), trained.get("fold")]
    masks = cfg.pop("masks", None)
    for name in LOADERS:
        for settings in loader_settings(cfg.get(name)):
            dataset = open_dataset(_first([*roots, settings["data_root"]]))
            default = settings["fold"] or dataset.folds[0]  # a user's folds may start at 1
            settings.update(data_root=str(dataset.root), fold=_first([*folds, default]))
            dataset.check_fold(settings["fold"])
            if "masks" in settings:
                fallback = default_folder(dataset.root, settings["fold"])
                chosen = masks or settings["masks"] or trained.get("masks") or fallback
                settings["masks"] = _checked_masks(chosen)


def _checked_masks(masks: str | Path) -> str:
    """Return the whole path of a folder that holds stage 1's masks, or else "reference"."""
    if masks == REFERENCE:
        return REFERENCE
    return str(StageMasks(masks).folder.resolve())


def choose_launcher(cfg: Config, launcher: str) -> None:
    """Under torchrun, "none" would start rivals for one folder, so it means "pytorch"."""
    under_torchrun = "TORCHELASTIC_RUN_ID" in os.environ
    cfg.launcher = "pytorch" if launcher == "none" and under_torchrun else launcher


def data_of(loader: Any) -> tuple[str, int]:
    """Return the data set and fold that a loader's config reads."""
    for settings in loader_settings(loader):
        return settings["data_root"], settings["fold"]
    raise MmbusError(
        "The config reads no prepared data set. Use ScanDataset, or the host library's own tools "
        "with mean and std set in model.data_preprocessor."
    )


def loader_settings(loader: Any) -> Iterator[dict[str, Any]]:
    """Yield the config of each mmbus data set in a loader, inside wrappers too."""
    return (node for node in walk(loader) if "part" in node and "fold" in node)


def walk(node: Any) -> Iterator[dict[str, Any]]:
    """Yield every dict in a config."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from walk(child)


def _first(choices: list[Any]) -> Any:
    """Return the first choice that was made. A fold of 0 is one."""
    return next(choice for choice in choices if choice is not None)
