"""What several commands share."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any


def add_run_arguments(parser: argparse.ArgumentParser, default_source: str) -> None:
    parser.add_argument(
        "--data", metavar="DIR", help=f"prepared data set (default: {default_source})"
    )
    parser.add_argument("--fold", type=int, metavar="K", help=f"fold (default: {default_source})")
    parser.add_argument("--work-dir", metavar="DIR", help="where to write")
    add_options_argument(parser)
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm", "mpi"], default="none")
    parser.add_argument("--local_rank", "--local-rank", type=int, help=argparse.SUPPRESS)


def add_options_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="change config values, such as train_cfg.max_epochs=5",
    )


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--fold", type=int, metavar="K", help="score one fold (default: all scans)")
    parser.add_argument("--part", choices=["train", "val", "test", "all"], help="default: test")
    parser.add_argument(
        "--threshold", type=float, metavar="P", help="call malignant from this probability up"
    )
    add_strata_arguments(parser)
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="COLUMN[=VALUE]", help="leave scans out"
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


def add_strata_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--table", type=Path, metavar="FILE", help="more columns about the scans")
    parser.add_argument(
        "--by", action="append", default=[], metavar="COLUMN", help="stratify by a column"
    )


def add_metrics_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--metrics",
        nargs="+",
        default=[],
        metavar="NAME",
        help="the tables' columns after cancers_unmarked and normals_marked, such as dice auc",
    )


def fill(flags: Any, args: argparse.Namespace) -> Any:
    """Make a dataclass of flags from the parsed arguments of the same names."""
    return flags(**{field.name: getattr(args, field.name) for field in dataclasses.fields(flags)})
