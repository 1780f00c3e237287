"""Train and test configs over folds and seeds, and compare them. Run it again to resume."""

import argparse
import math
import re
from pathlib import Path

from mmbus.cli.flags import add_metrics_argument, add_options_argument, add_strata_arguments, fill
from mmbus.study.papers import STUDIES, rows_of

_SECONDS = {"s": 1, "m": 60, "h": 3600}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "configs", nargs="+", metavar="CONFIG", help=f"configs, or a table: {', '.join(STUDIES)}"
    )
    parser.add_argument("--data", default="data/busi", metavar="DIR", help="default: data/busi")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--folds", nargs="+", type=int, metavar="K", help="default: all")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], metavar="N", help="default: 0")
    parser.add_argument("--external", metavar="DIR", help="also test on all of this data set")
    parser.add_argument("--jobs", type=positive, default=1, metavar="N", help="jobs to run at once")
    parser.add_argument(
        "--time-limit",
        type=duration,
        default=math.inf,
        metavar="TIME",
        help="such as 90s, 45m or 8h",
    )
    parser.add_argument("--amp", action="store_true", help="mixed precision (bfloat16 on a CPU)")
    parser.add_argument(
        "--stage1",
        default="ucapsnet_busi",
        metavar="CONFIG",
        help="the pipeline whose stage 1 makes the masks for classifiers (default: ucapsnet_busi)",
    )
    add_strata_arguments(parser)
    add_metrics_argument(parser)
    add_options_argument(parser)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def duration(text: str) -> float:
    if not re.fullmatch(r"[\d.]+[smh]", text):
        raise argparse.ArgumentTypeError("give a number and its unit, such as 90s, 45m or 8h")
    return float(text[:-1]) * _SECONDS[text[-1]]


def run(args: argparse.Namespace) -> None:
    import mmbus.plugin  # noqa: F401

    # isort: split
    from mmbus.datasets.locate import open_dataset
    from mmbus.engine.settings import parse_options
    from mmbus.study.plan import Study
    from mmbus.study.running import run_study
    from mmbus.study.summary import ReportFlags

    rows, data = rows_of(args.configs), open_dataset(args.data)
    folds = args.folds or data.folds
    external = open_dataset(args.external) if args.external else None
    options = parse_options(args.cfg_options)
    study = Study(rows, data, args.out, folds, args.seeds, options, args.amp, external, args.stage1)
    run_study(study, args.jobs, args.time_limit, fill(ReportFlags, args))
