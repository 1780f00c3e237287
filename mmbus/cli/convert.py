"""Write a data set and its folds for nnU-Net or YOLO."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a prepared data set")
    parser.add_argument("--to", required=True, choices=["nnunet", "yolo"], help="the tool")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--fold", type=int, metavar="K", help="write one fold (default: all)")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier conversion")


def run(args: argparse.Namespace) -> None:
    from mmbus.workflows.converting import convert

    print(convert(args.data, args.to, args.out, args.fold, args.overwrite))
