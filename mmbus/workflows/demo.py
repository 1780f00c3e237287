"""The main jobs from end to end, on phantoms."""

import time
from pathlib import Path

import mmbus.plugin  # noqa: F401
from mmbus.data.phantoms import write_phantoms
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.export.exporter import ExportFlags, export
from mmbus.inference.writers.folder import GALLERY
from mmbus.prepare.build import prepare
from mmbus.report import audit
from mmbus.report.results import describe
from mmbus.workflows import testing
from mmbus.workflows.predicting import PredictFlags, predict
from mmbus.workflows.training import TrainFlags, train
from mmbus.workflows.ucapsnet import assemble, train_pipeline

PHANTOMS = {"benign": 90, "malignant": 90, "normal": 20}
CAUTION = "Phantoms are not patients: these metrics show that the code learns, and nothing more."


def demo(out: Path | None = None) -> None:
    out = out or Path("work_dirs", "demo", time.strftime("%Y%m%d_%H%M%S"))
    if any(out.glob("*")):
        raise MmbusError(f"{out} is not empty. Choose another --out.")

    print("1/5 Generating and preparing phantom scans", flush=True)
    write_phantoms(out / "scans", PHANTOMS)
    print(audit.describe(prepare(out / "scans", out / "phantoms", draw=audit.write_audit)))

    print("\n2/5 Predicting with the shipped LesionNet, which learnt from real scans", flush=True)
    predict([out / "phantoms"], out / "shipped", PredictFlags(fold=0))

    print("\n3/5 Training and testing a small D-Faster R-CNN", flush=True)
    drawn = testing.TestFlags(show_dir="pictures")
    run = train(load_config("dfaster_demo"), TrainFlags(out / "phantoms", work_dir=out / "dfaster"))
    detection = testing.test(load_config("dfaster_demo"), run, drawn)

    print("\n4/5 Training and testing a small UCapsNet", flush=True)
    cfg = load_config("ucapsnet_demo")
    run, _ = train_pipeline(cfg, TrainFlags(out / "phantoms", work_dir=out / "ucapsnet"))
    diagnosis = testing.test(assemble(cfg), run, drawn)

    print("\n5/5 Exporting that UCapsNet to ONNX, and predicting with it", flush=True)
    export(run, out / "onnx", ExportFlags())
    predict([out / "phantoms"], out / "predictions", PredictFlags([str(out / "onnx")], fold=0))

    for name, folder in (("D-Faster R-CNN", detection), ("UCapsNet", diagnosis)):
        print(f"\n{name}, on held-out phantoms:\n{describe(folder)}")
        print(f"Pictures are in {folder / 'pictures'}")
    print(f"\nThe shipped model's findings are in {out / 'shipped' / GALLERY}")
    print(f"\n{CAUTION}")
