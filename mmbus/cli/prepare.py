"""Turn BUSI's folder or zip into a checked data set with leak-free folds."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="a folder or zip in BUSI's layout")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--split",
        choices=["folds", "paper"],
        default="folds",
        help="five folds that keep duplicates together (default), or the paper's random 85/15",
    )
    parser.add_argument("--seed", type=int, default=0, help="seed of the split (default: 0)")
    parser.add_argument("--overwrite", action="store_true", help="replace a data set at --out")


def run(args: argparse.Namespace) -> None:
    from mmbus.prepare.build import describe, prepare

    print(f"Reading {args.source} and looking for duplicates ...", flush=True)
    print(describe(prepare(args.source, args.out, args.split, args.seed, args.overwrite)))
