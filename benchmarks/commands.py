"""Every command from its start to its exit, on data sets of several sizes."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from inputs import MODELS
from processes import apart

BUSI_SCANS = 780
SIZES = (BUSI_SCANS // 10, BUSI_SCANS, BUSI_SCANS * 10)
LABELS = ("benign", "malignant", "benign", "normal", "benign", "malignant")  # roughly as in BUSI
_ONE_EPOCH = "--data data --cfg-options train_cfg.max_epochs=1"
_PREDICTIONS = " ".join(f"made_up/{model}.json" for model in range(MODELS))
# In the order in which they need each other. The tiny U-Net shows what a command adds to a model.
COMMANDS = {
    "prepare": "prepare scans --out data",
    "convert --to yolo": "convert data --to yolo --out yolo",
    "convert --to nnunet": "convert data --to nnunet --fold 0 --out nnunet",
    "predict": "predict data --fold 0 --out predicted",
    "score": "score data made_up/0.json --out scores",
    "compare": f"compare data {_PREDICTIONS} --out compared",
    "train": f"train ucapsnet_seg_demo --work-dir run {_ONE_EPOCH}",
    "test": "test ucapsnet_seg_demo run",
    "masks": "masks run",
    "export": "export run --out exported",
    "study": f"study ucapsnet_seg_demo --folds 0 --out studied {_ONE_EPOCH}",
}


def measure_all(scans: int, folder: Path, busi: Path | None) -> Iterator[tuple[str, dict]]:
    """Yield each command's cost on this many scans. They are ``busi`` if it has as many."""
    folder.mkdir()
    if busi and scans == BUSI_SCANS:
        (folder / "scans").symlink_to(busi.resolve())
    else:
        apart("inputs", "write_scans", folder / "scans", scans, LABELS)
    for name, words in COMMANDS.items():
        yield name, measure(words, folder)
        if name == "prepare":
            apart("inputs", "write_predictions", folder / "data", folder / "made_up")


def measure(words: str, folder: Path) -> dict[str, float]:
    """Return the seconds that ``mmbus WORDS`` takes, and its largest process's peak in bytes."""
    command = [sys.executable, Path(sys.executable).with_name("mmbus"), *words.split()]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: mmbus {words}")
    return {"seconds": time.perf_counter() - start, "memory": usage.ru_maxrss * 1024}
