"""Compare any tools' predictions on the same scans, with intervals and p-values."""

import argparse
from pathlib import Path

from mmbus.cli.flags import add_metrics_argument, add_scoring_arguments, fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a prepared data set")
    parser.add_argument(
        "predictions",
        nargs="+",
        metavar="[NAME=]PATH",
        help="each model's predictions, as for score; the others are compared with the first. "
        "Repeat a name to join a model's folds",
    )
    add_metrics_argument(parser)
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from mmbus.compat.allocator import keep_freed_memory
    from mmbus.workflows.comparing import CompareFlags, compare

    keep_freed_memory()
    print(compare(args.data, args.predictions, args.out, fill(CompareFlags, args)))
