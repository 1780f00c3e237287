"""Write a trained model as ONNX, checked against PyTorch."""

import argparse
from pathlib import Path

from mmbus.cli.flags import fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help="a run's folder or a checkpoint")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--int8", action="store_true", help="faster and smaller, but less exact")
    parser.add_argument(
        "--proposals",
        type=int,
        metavar="N",
        help="boxes for a detector to examine: fewer is faster",
    )
    parser.add_argument(
        "--data", metavar="DIR", help="data set to calibrate and check on (default: the run's)"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an export at --out")


def run(args: argparse.Namespace) -> None:
    import mmbus.plugin  # noqa: F401

    # isort: split
    from mmbus.export.exporter import ExportFlags, export

    gap = export(args.model, args.out, fill(ExportFlags, args))
    print(
        f"The export is in {args.out}. It differs from PyTorch by {gap:.2g} on a scale of 0 to 1."
    )
