"""Time mmbus and stock OpenMMLab in turn. docs/performance.md explains the columns."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import commands
import predicting
from processes import apart

Row = dict[str, Any]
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
    "frame": "cine frame",
}
JOBS = ("train", "predict", "commands")
PIPELINES = {"dfaster": {"dfaster"}, "ucapsnet": {"unet", "capsule"}}
HEADER = f"{'':22}{'side':13}{'ms/step':>9}{'× stock':>9}{'× floor':>9}{'peak GB':>9}{'waiting':>9}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the headline rows")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--only", nargs="+", choices=SETTINGS, default=SETTINGS, help="families")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="kinds of rows")
    parser.add_argument(
        "--scans", nargs="+", type=int, default=commands.SIZES, help="sizes for the commands"
    )
    parser.add_argument("--busi", type=Path, help="BUSI's folder, in place of 780 phantoms")
    args = parser.parse_args()

    machine = apart("measure", "machine")
    print(f"{machine['device']}, torch {machine['torch']}, {machine['rate'] / 1e9:.0f} GFLOP/s")
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        scans = 650 if machine["gpu"] else 150 if "train" in args.jobs else 20
        apart("cases", "make_data", folder, scans)
        if "train" in args.jobs:
            print(HEADER)
            for family in args.only:
                rows += time_steps(family, args.quick, machine, folder)
            if not args.quick:
                rows += time_loaders(folder)
        if "predict" in args.jobs:
            for family, stages in PIPELINES.items():
                if stages <= set(args.only):
                    rows += time_prediction(family, args.quick, folder)
            rows += time_shipped_model(folder)
        if "commands" in args.jobs and not args.quick:
            rows += time_commands(args.scans, args.busi, folder)

    headline = headline_times(rows) | {"help": start_up()}
    print("--help: mmdet's train.py {:.2f} s, mmbus {:.2f} s".format(*headline["help"]))
    speedup = {name: round(stock / own, 2) for name, (stock, own) in headline.items()}
    print(json.dumps(speedup))
    if args.json:
        args.json.write_text(
            json.dumps({"speedup": speedup, "machine": machine, "rows": rows}, indent=1)
        )


def time_steps(family: str, quick: bool, machine: dict[str, Any], folder: Path) -> Iterator[Row]:
    settings = (GPU_SETTINGS if machine["gpu"] else SETTINGS)[family]
    for job, size, batch, amp in plan(settings, quick, machine["gpu"]):
        pair = []
        for side in ("stock --amp", "mmbus --amp") if amp else ("stock", "mmbus"):
            row = {"name": f"{family}_{job}", "size": size, "batch": batch, "side": side}
            pair.append(row | apart("measure", "measure", family, job, size, batch, side, folder))
            print(describe(pair[-1], pair[0], machine["rate"]), flush=True)
        yield from pair


def plan(
    settings: list[tuple[int, int]], quick: bool, gpu: bool
) -> list[tuple[str, int, int, bool]]:
    """List one family's jobs, each with its size, its batch, and whether both sides use --amp."""
    (size, batch), other = settings
    jobs = [("train", size, batch, False)]
    if gpu or not quick:
        jobs += [("train", size, batch, True)]
    if not quick:
        jobs += [("train", *other, False), ("test", size, 1, False), ("test", *other, False)]
        jobs += [("load", size, batch, False)]
    return jobs


def time_loaders(folder: Path) -> Iterator[Row]:
    for config, rate in apart("measure", "loader_rates", folder).items():
        print(f"{config:22}{rate:.0f} samples a second from one loader process", flush=True)
        yield {"name": "loader", "config": config, "samples_per_second": rate}


def time_prediction(family: str, quick: bool, folder: Path) -> Iterator[Row]:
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
        yield {"name": f"{family}_predict", "side": route} | timed[route]


def time_shipped_model(folder: Path) -> Iterator[Row]:
    timed = apart("predicting", "measure_shipped", folder)
    cells = (f"{COLUMNS[name]} {seconds * 1e3:.0f} ms" for name, seconds in timed.items())
    print(f"{'shipped_predict':22}{'mmbus':15}{', '.join(cells)}", flush=True)
    yield {"name": "shipped_predict"} | timed


def time_commands(sizes: list[int], busi: Path | None, folder: Path) -> Iterator[Row]:
    def row(command: str, scans: str, cost: dict[str, float]) -> Row:
        print(f"{command:22}{scans:13}{cost['seconds']:9.1f} s{cost['memory'] / 1e9:7.2f} GB")
        sys.stdout.flush()
        return {"name": "command", "command": command, "scans": scans} | cost

    for scans in sizes:
        for command, cost in commands.measure_all(scans, folder / f"commands_{scans}", busi):
            yield row(command, str(scans), cost)
    yield row("demo", "its own", commands.measure("demo", folder))


def headline_times(rows: list[Row]) -> dict[str, list[float]]:
    """Return stock's and mmbus's seconds per scan, at each job's first setting."""
    times: dict[str, list[float]] = {}
    for row in rows:
        if row.get("side") in ("stock", "mmbus") and len(times.setdefault(row["name"], [])) < 2:
            times[row["name"]].append(row["seconds"] / row.get("batch", 1))
    if {"unet_train", "capsule_train"} <= times.keys():
        both = zip(times["unet_train"], times["capsule_train"], strict=True)
        times["ucapsnet_train"] = [unet + capsule for unet, capsule in both]
    return times


def describe(row: Row, stock: Row, rate: float) -> str:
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


if __name__ == "__main__":
    main()
