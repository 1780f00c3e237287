"""Retrain the shipped model from the three public data sets, and measure its recipe.

It trains nine models: five folds, three that each leave one hospital out, and one on all scans.
Each takes its temperature and thresholds from the folds' predictions of its own training scans,
so never from a scan that it is tested on. Run it again to continue after a stop.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, logit

import mmbus.plugin
from mmbus.data.dataset import Dataset, Record, is_dataset
from mmbus.engine.hooks.calibration import calibrate, calibrated_threshold
from mmbus.engine.settings import load_config
from mmbus.evaluation.calibration import fit
from mmbus.export.exporter import ExportFlags, export
from mmbus.findings.evidence import Evidence
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.inference.inputs import find_items
from mmbus.inference.predictor import Model
from mmbus.io.files import staged
from mmbus.io.images import pixel_hash
from mmbus.models.weights import read_checkpoint
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.workflows.scoring import ScoreFlags, score
from mmbus.workflows.training import TrainFlags, train

CONFIG = "lesionnet_shipped_busi"
SITE_EPOCHS = 6  # the models that leave a hospital out only serve to measure
AIMS = {"sensitivity": 0.9, "cancers_unmarked": 0.02}


class Remembered:
    """A run's int8 export, whose evidence is kept on disk, and calibrated without running it again.

    Changing ``temperature`` and ``lesion_threshold`` does what ``calibrate`` does to the network.
    """

    def __init__(self, model: Model, folder: Path) -> None:
        self.model, self.folder = model, folder
        self.temperature, self.lesion_threshold = 1.0, 0.5

    def __call__(self, bgr: np.ndarray, box: None, quick: bool) -> Evidence:
        path = self.folder / f"{pixel_hash(bgr)}.npz"
        if not path.exists():
            seen = self.model(bgr)
            with staged(path) as draft:
                np.savez(draft, lesion=seen.lesion, odds=seen.malignancy, presence=seen.presence)
        with np.load(path) as stored:
            return Evidence(
                lesion=stored["lesion"],
                malignancy=stored["odds"] / self.temperature,
                presence=float(expit(logit(stored["presence"]) - logit(self.lesion_threshold))),
                presence_decides=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs=3, help="BUSI, BrEaST and BUS-UCLM")
    parser.add_argument("--out", type=Path, required=True, help="DIR/model will hold the weights")
    args = parser.parse_args()

    folds, raw = prepared(args.sources, args.out, "folds"), {}
    for fold in folds.folds:
        raw |= held_out(folds, fold, args.out)
    report(folds, raw, args.out)

    run = trained(folds, 0, "train+val+test", args.out / "final_0")
    ship(run, fitted_on(folds.records, raw), args.out / "model")

    report(prepared(args.sources, args.out, "site"), raw, args.out)


def prepared(sources: Sequence[Path], out: Path, split: str) -> Dataset:
    """BrEaST's even-numbered cases are the test, and stay out."""
    root, even = out / "data" / split, out / "even_cases.txt"
    if not is_dataset(root):
        out.mkdir(parents=True, exist_ok=True)
        even.write_text("".join(f"case{number:03}.png\n" for number in range(2, 257, 2)))
        prepare(sources, root, PrepareFlags(exclude=even, split=split))
    return Dataset(root)


def trained(data: Dataset, fold: int, part: str, run: Path) -> Path:
    cfg = load_config(CONFIG, {"train_dataloader.dataset.part": part})
    if data.info["split"] == "site":
        cfg.train_cfg.max_epochs = SITE_EPOCHS
    return train(cfg, TrainFlags(data.root, fold, work_dir=run, resume="auto", amp=True))


def held_out(
    data: Dataset, fold: int, out: Path, fitted: dict[str, float] | None = None
) -> dict[str, Prediction]:
    """Train without the fold's test part, and predict that part, with any ``fitted`` values."""
    run = out / f"{data.root.name}_{fold}"
    if not (run / "int8").exists():
        export(trained(data, fold, "train+val", run), run / "int8", ExportFlags(int8=True))
    predictor = mmbus.load(run / "int8")
    model = Remembered(predictor.models[0], run / "evidence")
    predictor.models = [model]
    if fitted:
        model.temperature = fitted["temperature"]
        model.lesion_threshold = fitted["lesion_threshold"]
        predictor.threshold = calibrated_threshold(fitted)
    items = find_items([data.root], fold)
    return {item.id: predictor.result(item, scan) for item in items for scan in item.scans()}


def fitted_on(records: Sequence[Record], raw: dict[str, Prediction]) -> dict[str, float]:
    return fit(records, [raw[record.id] for record in records], **AIMS)


def report(data: Dataset, raw: dict[str, Prediction], out: Path) -> None:
    """Score every scan by the model that held it out."""
    found = {}
    for fold in data.folds:
        found |= held_out(data, fold, out, fitted_on(data.part(fold, "train+val"), raw))
    folder = out / "held_out" / data.root.name
    write_predictions(folder, data.records, [found[record.id] for record in data.records])
    score(data.root, folder, folder / "scores", ScoreFlags(overwrite=True))
    print(f"The report is {folder / 'scores' / 'report.html'}")


def ship(run: Path, fitted: dict[str, float], folder: Path) -> None:
    model, checkpoint = CheckpointModel(run, "cpu").network.model, read_checkpoint(run / "last.pth")
    checkpoint["meta"]["threshold"] = calibrate(model, fitted)
    checkpoint["meta"]["threshold_source"] = "chosen on out-of-fold predictions"
    torch.save({"meta": checkpoint["meta"], "state_dict": model.state_dict()}, run / "fitted.pth")
    export(run / "fitted.pth", folder, ExportFlags(int8=True, overwrite=True))
    print(f"The weights are in {folder}")


if __name__ == "__main__":
    main()
