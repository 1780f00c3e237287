"""Run the shipped model, and train small ones, on generated phantoms. Needs no network."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write (default: new, in work_dirs/demo)"
    )


def run(args: argparse.Namespace) -> None:
    from mmbus.workflows.demo import demo

    demo(args.out)
