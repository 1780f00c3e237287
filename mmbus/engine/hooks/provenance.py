"""Record what a model trained on, and refuse to score it on that."""

from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.data.training_scans import TrainingScans
from mmbus.engine.metrics import scan_metrics
from mmbus.engine.provenance import provenance, stamp
from mmbus.engine.settings import SHORTHANDS, walk
from mmbus.errors import MmbusError
from mmbus.io.files import read_json, write_json
from mmbus.io.images import pixel_hash, read_scan
from mmbus.models.weights import read_checkpoint
from mmbus.registry import register


@register("HOOKS")
class ProvenanceHook(Hook):
    """Keeps the hashes and fingerprints of all scans that a model and its ancestors trained on.

    Validating or testing on one of them, or on a copy of one, stops the run unless
    ``allow_seen`` is set. A test's predictions get the hashes too, for ``mmbus score`` to check.
    """

    priority = "HIGH"

    def __init__(self, allow_seen: bool = False) -> None:
        self.allow_seen = allow_seen
        self.trained_on = TrainingScans()
        self.seen_hashes: frozenset[str] = frozenset()

    def before_run(self, runner: Runner) -> None:
        if stray := [key for key in SHORTHANDS if key in runner.cfg]:
            raise MmbusError(
                f"Only mmbus's tools pass a top-level {stray[0]} on to the loaders. With this "
                f"tool, set it in each loader: test_dataloader.dataset.{stray[0]}=VALUE"
            )

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self._inherit(checkpoint)

    def before_train(self, runner: Runner) -> None:
        for node in walk(runner.cfg.get("model", {})):
            source = Path(node.get("checkpoint") or "")
            if source.suffix == ".pth" and source.is_file():
                self._inherit(read_checkpoint(source))
        self.trained_on = self.trained_on.adding(_images(_scans(runner.train_dataloader.dataset)))
        if runner.val_loop is not None:
            self._refuse_seen(runner.val_dataloader.dataset, "validation")

    def before_test(self, runner: Runner) -> None:
        self._refuse_seen(runner.test_dataloader.dataset, "test")

    @master_only
    def after_test_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        for folder in {m.out_dir for m in scan_metrics(runner.test_evaluator) if m.out_dir}:
            path = Path(folder, "predictions.json")
            write_json(path, read_json(path) | {"trained_on": sorted(self.seen_hashes)})

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint["meta"]["mmbus"] = stamp(runner.cfg, self.trained_on)

    def _inherit(self, checkpoint: dict[str, Any]) -> None:
        inherited = TrainingScans.read(provenance(checkpoint))
        self.trained_on = TrainingScans.union([self.trained_on, inherited])

    def _refuse_seen(self, dataset: Any, part: str) -> None:
        scans = _scans(dataset)
        self.seen_hashes = self.trained_on.hashes_with_copies(_images(scans))
        seen = [scan for scan in scans if scan["twins"] & self.seen_hashes]
        if seen and not self.allow_seen:
            raise MmbusError(
                f"This model trained on {len(seen)} of the {len(dataset)} {part} scans or on their "
                f"duplicates, such as {Path(seen[0]['img_path']).name}, so its metrics would be "
                "too high. Use the data set and fold that it was trained with. To go on anyway: "
                "--cfg-options default_hooks.provenance.allow_seen=True"
            )


def _scans(dataset: Any) -> list[dict[str, Any]]:
    """List any data set's scans. One that mmbus did not prepare is hashed from its files."""
    scans = [dataset.get_data_info(i) for i in range(len(dataset))]
    for scan in scans:
        if "hash" not in scan:
            scan["hash"] = pixel_hash(read_scan(scan["img_path"]))
            scan["twins"] = {scan["hash"]}
    return scans


def _images(scans: list[dict[str, Any]]) -> dict[str, Path]:
    """A screen is recognised by its first area."""
    return {scan["hash"]: Path(scan["img_path"]) for scan in reversed(scans)}
