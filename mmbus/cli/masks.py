"""Make the masks that UCapsNet's stage 2 takes, from stage 1's run."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="stage 1, then any cross-fitted runs"
    )
    parser.add_argument("--data", metavar="DIR", help="prepared data set (default: the run's)")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: in the data set, where stage 2 looks"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier masks")


def run(args: argparse.Namespace) -> None:
    from mmbus.workflows.masks import make_masks

    print(f"The masks are in {make_masks(args.runs, args.out, args.data, args.overwrite)}")
