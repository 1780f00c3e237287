"""Find and diagnose lesions in images, DICOM files, folders or a data set."""

import argparse
from pathlib import Path

from mmbus.cli.flags import fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="files or folders")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--model",
        nargs="+",
        action="extend",
        default=[],
        metavar="RUN",
        help="a run, checkpoint or export, or several as an ensemble (default: the shipped model)",
    )
    parser.add_argument("--fold", type=int, metavar="K", help="of a data set (default: all scans)")
    parser.add_argument("--part", choices=["train", "val", "test", "all"], help="default: test")
    parser.add_argument(
        "--pixel-mm", type=float, metavar="MM", help="a pixel's width, for scans that don't give it"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="call a lesion malignant from this probability up (default: the model's own)",
    )
    parser.add_argument(
        "--min-score",
        type=float,
        metavar="S",
        help="count a place as a lesion from this score up (default: 0.5)",
    )
    pointing = parser.add_mutually_exclusive_group()
    pointing.add_argument(
        "--box",
        type=float,
        nargs=4,
        action="append",
        default=[],
        metavar=("X1", "Y1", "X2", "Y2"),
        help="outline and diagnose the lesion in this box, in pixels; repeat it for several",
    )
    pointing.add_argument(
        "--boxes", type=Path, metavar="TABLE", help="the same from a table: image, x1, y1, x2, y2"
    )
    parser.add_argument(
        "--save",
        nargs="+",
        action="extend",
        default=[],
        choices=["dicom", "nrrd", "coco"],
        help="also save for a DICOM viewer (with the patient's identity), 3D Slicer or CVAT",
    )
    parser.add_argument("--explain", action="store_true", help="add heat maps (50 times slower)")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier predictions")


def run(args: argparse.Namespace) -> None:
    from mmbus.workflows.predicting import PredictFlags, predict

    predict(args.inputs, args.out, fill(PredictFlags, args))
