"""Train a config."""

import argparse
import shlex
from pathlib import Path

from mmbus.cli.flags import add_run_arguments, fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a shipped one's name: dfaster_busi")
    add_run_arguments(parser, "the config's")
    parser.add_argument("--seed", type=int, metavar="N", help="seed (default: the config's)")
    parser.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="continue from the run's last checkpoint, or from this one",
    )
    parser.add_argument("--amp", action="store_true", help="mixed precision (bfloat16 on a CPU)")
    parser.add_argument(
        "--auto-scale-lr", action="store_true", help="scale the learning rate to the batch size"
    )


def run(args: argparse.Namespace) -> None:
    import mmbus.plugin  # noqa: F401

    # isort: split
    from mmengine.dist import is_main_process

    from mmbus.compat.distributed import leave_processes
    from mmbus.engine.runs import find_checkpoint
    from mmbus.engine.settings import load_config, parse_options
    from mmbus.report.results import describe
    from mmbus.workflows.training import TrainFlags, train
    from mmbus.workflows.ucapsnet import is_pipeline, train_pipeline

    cfg = load_config(args.config, parse_options(args.cfg_options))
    flags = fill(TrainFlags, args)
    if is_pipeline(cfg):
        folder, tested = train_pipeline(cfg, flags)
        if is_main_process():
            print(f"{describe(tested)}\nThe trained pair is {find_checkpoint(folder)}")
    else:
        folder = train(cfg, flags)
        if is_main_process():
            command = [
                "mmbus",
                "test",
                str(folder / Path(cfg.filename).name),
                find_checkpoint(folder),
            ]
            print(f"The run is in {folder}\nTo test it: {shlex.join(command)}")
    leave_processes()
