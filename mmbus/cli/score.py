"""Score any tool's predictions, with intervals and a report."""

import argparse
from pathlib import Path

from mmbus.cli.flags import add_scoring_arguments, fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a prepared data set")
    parser.add_argument(
        "predictions",
        type=Path,
        help="mmbus's JSON, COCO results, or a folder of masks or YOLO labels",
    )
    add_scoring_arguments(parser)
    parser.add_argument(
        "--run", type=Path, metavar="DIR", help="a run whose training curves to show"
    )


def run(args: argparse.Namespace) -> None:
    from mmbus.compat.allocator import keep_freed_memory
    from mmbus.report.results import describe
    from mmbus.workflows.scoring import ScoreFlags, score

    keep_freed_memory()
    score(args.data, args.predictions, args.out, fill(ScoreFlags, args))
    print(describe(args.out))
