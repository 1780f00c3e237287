"""Retrain the shipped model from the three public data sets, and measure its recipe.

It trains nine models: five folds, three that each leave one hospital out, and one on all scans.
Each takes its temperature and thresholds from the folds' predictions of its own training scans,
so never from a scan that it is tested on. Run it again to continue after a stop.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, logit

import mmbus.plugin  # noqa: F401
from mmbus.data.dataset import Dataset, Record, is_dataset
from mmbus.engine.hooks.calibration import calibrate
from mmbus.engine.settings import load_config
from mmbus.evaluation.calibration import fit
from mmbus.export.exporter import ExportFlags, export
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import write_predictions
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.inference.backends.exported import ExportedModel
from mmbus.io.files import staged
from mmbus.io.images import read_scan, to_bgr
from mmbus.models.weights import read_checkpoint
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.workflows.scoring import ScoreFlags, score
from mmbus.workflows.training import TrainFlags, train

CONFIG = "lesionnet_shipped_busi"
AIMS = {"sensitivity": 0.9, "cancers_unmarked": 0.02}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs=3, help="BUSI, BrEaST and BUS-UCLM")
    parser.add_argument("--out", type=Path, required=True, help="DIR/model will hold the weights")
    args = parser.parse_args()

    folds = prepared(args.sources, args.out, "folds")
    raw = {}
    for fold in folds.folds:
        run = held_out_run(folds, fold, args.out)
        raw |= {
            r.id: replace(decide(evidence(run, r)), mask=None) for r in folds.part(fold, "test")
        }
    report(folds, raw, args.out)

    run = trained(folds, 0, "train+val+test", args.out / "final_0")
    ship(run, fitted_on(folds.records, raw), args.out / "model")

    sites = prepared(args.sources, args.out, "site")
    for fold in sites.folds:
        held_out_run(sites, fold, args.out)
    report(sites, raw, args.out)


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
    return train(cfg, TrainFlags(data.root, fold, work_dir=run, resume="auto", amp=True))


def run_of(data: Dataset, fold: int, out: Path) -> Path:
    return out / f"{data.root.name}_{fold}"


def held_out_run(data: Dataset, fold: int, out: Path) -> Path:
    """Train without the fold's test part, and store what the int8 export says of that part."""
    run = run_of(data, fold, out)
    if not (run / "evidence").exists():
        trained(data, fold, "train+val", run)
        export(run, run / "int8", ExportFlags(int8=True, overwrite=True))
        model = ExportedModel(run / "int8")
        with staged(run / "evidence") as draft:
            draft.mkdir()
            for record in data.part(fold, "test"):
                found = model(to_bgr(read_scan(record.image)))
                maps = {"lesion": found.lesion, "malignancy": found.malignancy}
                np.savez(draft / record.id, presence=found.presence, **maps)
    return run


def evidence(
    run: Path, record: Record, temperature: float = 1.0, lesion_threshold: float = 0.5
) -> Evidence:
    """Return what the run's model says of a scan once ``calibrate`` has given it these values."""
    with np.load(run / "evidence" / f"{record.id}.npz") as stored:
        return Evidence(
            lesion=stored["lesion"],
            malignancy=stored["malignancy"] / temperature,
            presence=float(expit(logit(stored["presence"]) - logit(lesion_threshold))),
            presence_decides=True,
        )


def fitted_on(records: Sequence[Record], raw: dict[str, Prediction]) -> dict[str, float]:
    return fit(records, [raw[record.id] for record in records], **AIMS)


def report(data: Dataset, raw: dict[str, Prediction], out: Path) -> None:
    """Score every scan by the model that held it out."""
    found = {}
    for fold in data.folds:
        fitted = fitted_on(data.part(fold, "train+val"), raw)
        temperature = fitted["temperature"]
        threshold = float(expit(logit(fitted["best_threshold"]) / temperature))
        for record in data.part(fold, "test"):
            seen = evidence(
                run_of(data, fold, out), record, temperature, fitted["lesion_threshold"]
            )
            found[record.id] = decide(seen, threshold)
    folder = out / "held_out" / data.root.name
    write_predictions(folder, data.records, [found[record.id] for record in data.records])
    score(data.root, folder, folder / "scores", ScoreFlags(by=["site"], overwrite=True))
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
