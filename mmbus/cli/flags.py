"""What several commands share."""

import argparse
import dataclasses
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


def fill(flags: Any, args: argparse.Namespace) -> Any:
    """Make a dataclass of flags from the parsed arguments of the same names."""
    return flags(**{field.name: getattr(args, field.name) for field in dataclasses.fields(flags)})
