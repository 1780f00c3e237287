"""Score any tool's predictions, with intervals and a report."""

import argparse
from pathlib import Path

from mmbus.cli.flags import fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a prepared data set")
    parser.add_argument(
        "predictions", type=Path, help="mmbus's JSON, COCO results, or a folder of masks"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--fold", type=int, metavar="K", help="score one fold (default: all scans)")
    parser.add_argument("--part", choices=["train", "val", "test", "all"], help="default: test")
    parser.add_argument(
        "--threshold", type=float, metavar="P", help="call malignant from this probability up"
    )
    parser.add_argument("--table", type=Path, metavar="FILE", help="more columns about the scans")
    parser.add_argument(
        "--by", action="append", default=[], metavar="COLUMN", help="stratify by a column"
    )
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="COLUMN[=VALUE]", help="leave scans out"
    )
    parser.add_argument(
        "--run", type=Path, metavar="DIR", help="a run whose training curves to show"
    )
    parser.add_argument(
        "--allow-seen", action="store_true", help="score scans that the model trained on"
    )
    parser.add_argument(
        "--allow-other-pixels",
        action="store_true",
        help="score predictions that were made on altered copies of the scans",
    )
    parser.add_argument(
        "--image-ids",
        choices=["coco", "names"],
        help="what numbers in COCO results are: the ids in the data set's coco/, or file names",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier scores")


def run(args: argparse.Namespace) -> None:
    from mmbus.report.results import describe
    from mmbus.workflows.scoring import ScoreFlags, score

    score(args.data, args.predictions, args.out, fill(ScoreFlags, args))
    print(describe(args.out))
