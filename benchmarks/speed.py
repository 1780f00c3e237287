"""Time mmbus and stock OpenMMLab in turn. docs/performance.md explains the columns."""

import argparse
import contextlib
import io
import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import predicting

# Input size and batch size. The first of each is the headline.
SETTINGS = {
    "dfaster": [(384, 4), (256, 2)],
    "unet": [(256, 4), (128, 25)],
    "capsule": [(128, 25), (96, 8)],
}
# The paper's batch of 25 at 256 pixels takes 20 s a step on two cores.
GPU_SETTINGS = SETTINGS | {"unet": [(256, 25), (128, 4)]}
COLUMNS = {
    "one": "one scan",
    "seconds": "in a list",
    "command": "command",
    "further": "further scan",
}
JOBS = ("train", "predict")
HEADER = f"{'':22}{'side':13}{'ms/step':>9}{'× stock':>9}{'× floor':>9}{'peak GB':>9}{'waiting':>9}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the headline rows")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--only", nargs="+", choices=SETTINGS, default=SETTINGS, help="families")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="kinds of rows")
    args = parser.parse_args()

    machine = apart("measure", "machine")
    print(f"{machine['device']}, torch {machine['torch']}, {machine['rate'] / 1e9:.0f} GFLOP/s")
    print(HEADER)
    rows, headline = [], {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        apart(
            "cases",
            "make_data",
            folder,
            650 if machine["gpu"] else 150 if "train" in args.jobs else 20,
        )
        for family in args.only if "train" in args.jobs else []:
            settings = (GPU_SETTINGS if machine["gpu"] else SETTINGS)[family]
            for job, size, batch, sides in plan(settings, args.quick, machine["gpu"]):
                results = {}
                for side in sides:
                    results[side] = apart(
                        "measure", "measure", family, job, size, batch, side, folder
                    )
                    row = {"name": f"{family}_{job}", "size": size, "batch": batch, "side": side}
                    rows.append(row | results[side])
                    print(describe(rows[-1], results["stock"], machine["rate"]), flush=True)
                per_scan = [results[side]["seconds"] / batch for side in ("stock", "mmbus")]
                headline.setdefault(f"{family}_{job}", per_scan)
        pipelines = {"dfaster": {"dfaster"}, "ucapsnet": {"unet", "capsule"}}
        for family, stages in pipelines.items():
            if "predict" in args.jobs and stages <= set(args.only):
                timed = time_prediction(family, args.quick, folder)
                rows += [{"name": f"{family}_predict", "side": s} | r for s, r in timed.items()]
                headline[f"{family}_predict"] = [timed[s]["seconds"] for s in ("stock", "mmbus")]

    if {"unet_train", "capsule_train"} <= headline.keys():
        both = zip(headline["unet_train"], headline["capsule_train"], strict=True)
        headline["ucapsnet_train"] = [unet + capsule for unet, capsule in both]
    headline["help"] = start_up()
    print("--help: mmdet's train.py {:.2f} s, mmbus {:.2f} s".format(*headline["help"]))
    speedup = {name: round(stock / own, 2) for name, (stock, own) in headline.items()}
    print(json.dumps(speedup))
    if args.json:
        args.json.write_text(
            json.dumps({"speedup": speedup, "machine": machine, "rows": rows}, indent=1)
        )


def plan(
    settings: list[tuple[int, int]], quick: bool, gpu: bool
) -> list[tuple[str, int, int, list[str]]]:
    """List one family's jobs, each with its size, batch and sides."""
    sides = ["stock", "mmbus"]
    amp = ["stock --amp", "mmbus --amp"] if gpu else [] if quick else ["mmbus --amp"]
    (size, batch), other = settings
    jobs = [("train", size, batch, sides + amp)]
    if not quick:
        jobs += [("train", *other, sides), ("test", size, 1, sides), ("test", *other, sides)]
        jobs += [("load", size, batch, sides)]
    return jobs


def time_prediction(family: str, quick: bool, folder: Path) -> dict[str, dict[str, float]]:
    apart("predicting", "make_models", family, folder)
    timed = {}
    for route in ["stock", "mmbus"] if quick else predicting.ROUTES:
        timed[route] = apart("predicting", "measure", family, route, folder)
        if not quick:
            timed[route] |= predicting.measure_command(family, route, folder)
        cells = (
            f"{COLUMNS[name]} {seconds * 1e3:.0f} ms (×{timed['stock'][name] / seconds:.2f})"
            for name, seconds in timed[route].items()
        )
        print(f"{family + '_predict':22}{route:15}{', '.join(cells)}", flush=True)
    return timed


def describe(row: dict[str, Any], stock: dict[str, float], rate: float) -> str:
    title = f"{row['name']} {row['size']}×{row['batch']}"
    text = f"{title:22}{row['side']:13}{row['seconds'] * 1e3:9.1f}"
    text += f"{stock['seconds'] / row['seconds']:9.2f}"
    if "flops" in row:
        text += f"{row['seconds'] * rate / row['flops']:9.2f}{row['memory'] / 1e9:9.2f}"
        text += f"{row['waiting']:9.1%}"
    if "operations" in row:
        text += f"   heads: {row['operations']} operations, {row['synchronisations']} syncs"
    return text


def start_up() -> list[float]:
    """Time ``--help`` of mmdet's training tool and of mmbus."""
    stock = Path(find_spec("mmdet").origin).parent / ".mim/tools/train.py"
    seconds = []
    for script in (stock, Path(sys.executable).with_name("mmbus")):
        start = time.perf_counter()
        subprocess.run([sys.executable, script, "--help"], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    return seconds


def apart(module: str, function: str, *args: Any) -> Any:
    """Call a function in a new process. This one never imports torch."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, module, function, *args).result()


def _call(module: str, function: str, *args: Any) -> Any:
    multiprocessing.set_start_method("fork", force=True)  # for the loaders, as in a real run
    with contextlib.redirect_stdout(io.StringIO()):
        return getattr(import_module(module), function)(*args)


if __name__ == "__main__":
    main()
