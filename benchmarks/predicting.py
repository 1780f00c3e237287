"""From files to results: the headline models with random weights, in Python and as a command."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import commands
import cv2
import numpy as np

import mmbus
from mmbus.io.images import read_scan

SCANS, FRAMES = 16, 100
# The name of each route's model. "mmbus" is the fastest.
ROUTES = {"stock": "", "mmbus PyTorch": ".pth", "mmbus ONNX": "_onnx", "mmbus": "_int8"}
PROPOSALS = 150


def make_models(family: str, folder: Path) -> None:
    """Write a checkpoint, the same for the stock inferencers, and the two exports."""
    import cases
    import torch

    from mmbus.data.training_scans import TrainingScans
    from mmbus.engine.provenance import stamp
    from mmbus.export import agreement
    from mmbus.export.exporter import ExportFlags, export

    stages = {"dfaster": 384} if family == "dfaster" else {"unet": 256, "capsule": 128}
    for stage, size in stages.items():
        cfg = cases.own_config(stage, size, 1, folder)
        weights = cases.save_untrained(cfg, folder / f"{stage}.pth")
        stock = cases.stock_config(stage, size, 1, folder)
        stock.test_pipeline = stock.test_dataloader.dataset.pipeline
        stock.dump(folder / f"stock_{stage}.py")
    if family == "ucapsnet":
        cfg, weights = cases.pair_of(folder)
    torch.save(
        {"meta": {"mmbus": stamp(cfg, TrainingScans())}, "state_dict": weights},
        folder / f"{family}_.pth",
    )

    agreement.EXACT = agreement.INT8 = 1  # random weights give ties, which rounding decides
    fewer = PROPOSALS if family == "dfaster" else None
    export(folder / f"{family}_.pth", folder / f"{family}__onnx", ExportFlags())
    export(folder / f"{family}_.pth", folder / f"{family}__int8", ExportFlags(True, fewer))


def measure(family: str, route: str, folder: Path) -> dict[str, float]:
    """Time a loaded model on one file at a time, and on a list of files."""
    predict: Callable[[list[str]], Any]
    if route == "stock":
        from stock_predict import stock_predictor

        stock = stock_predictor(family, folder)
        predict = lambda files: stock(files, "")  # noqa: E731
    else:
        predict = mmbus.load(folder / f"{family}_{ROUTES[route]}")
    files = _files(folder)
    predict(files[:2])
    return {
        "one": _seconds(lambda: [predict([file]) for file in files[:4]]) / 4,
        "seconds": _seconds(lambda: predict(files)) / len(files),
    }


def measure_shipped(folder: Path) -> dict[str, float]:
    """Time the shipped model on stills, and on the frames of an MP4 loop of 800 × 600."""
    from sweeps import write_mp4

    predict, files = mmbus.load(), _files(folder)
    scan = cv2.resize(read_scan(Path(files[0])), (800, 600))
    write_mp4(folder / "loop.mp4", [np.roll(scan, shift, axis=1) for shift in range(FRAMES)])
    one_scan = f"predict {Path(files[0]).relative_to(folder)} --out shipped"
    predict(files[:2])
    return {
        "one": _seconds(lambda: [predict(file) for file in files]) / len(files),
        "seconds": _seconds(lambda: predict(files)) / len(files),
        "frame": _seconds(lambda: predict.loop(folder / "loop.mp4")) / FRAMES,
        "command": commands.measure(one_scan, folder)["seconds"],
    }


def measure_command(family: str, route: str, folder: Path) -> dict[str, float]:
    """Time the whole command with its pictures, on one scan, and for each further scan."""

    def run(files: list[str]) -> None:
        out = folder / f"out_{family}_{route}_{len(files)}"
        if route == "stock":
            words = [Path(__file__).with_name("stock_predict.py"), family, folder, out]
        else:
            model = folder / f"{family}_{ROUTES[route]}"
            words = [
                Path(sys.executable).with_name("mmbus"),
                "predict",
                "--model",
                model,
                "--out",
                out,
            ]
        subprocess.run([sys.executable, *words, *files], check=True, capture_output=True)

    files = _files(folder)
    one, all_ = _seconds(lambda: run(files[:1])), _seconds(lambda: run(files))
    return {"command": one, "further": (all_ - one) / (len(files) - 1)}


def _files(folder: Path) -> list[str]:
    return sorted(map(str, folder.glob("data/images/*.png")))[:SCANS]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
