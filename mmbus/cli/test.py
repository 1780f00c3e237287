"""Test a checkpoint on its held-out fold."""

import argparse

from mmbus.cli.flags import add_run_arguments, add_strata_arguments, fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a shipped one's name: dfaster_busi")
    parser.add_argument("checkpoint", help="a checkpoint, or a run's folder for its best one")
    add_run_arguments(parser, "the checkpoint's")
    parser.add_argument("--part", choices=["val", "test", "all"], help="default: test")
    add_strata_arguments(parser)
    parser.add_argument("--out", metavar="FILE", help="also dump the predictions to a .pkl file")
    parser.add_argument("--show-dir", metavar="DIR", help="save overlays, within the test's folder")
    parser.add_argument("--show", action="store_true", help="show overlays in a window")
    parser.add_argument("--wait-time", type=float, default=2.0, help="seconds to show each one")
    parser.add_argument("--tta", action="store_true", help="test-time augmentation")


def run(args: argparse.Namespace) -> None:
    import mmbus.plugin  # noqa: F401

    # isort: split
    from mmengine.dist import is_main_process

    from mmbus.compat.distributed import leave_processes
    from mmbus.engine.settings import load_config, parse_options
    from mmbus.report.results import describe
    from mmbus.workflows.testing import TestFlags, test
    from mmbus.workflows.ucapsnet import assemble, is_pipeline

    cfg = load_config(args.config, parse_options(args.cfg_options))
    folder = test(
        assemble(cfg) if is_pipeline(cfg) else cfg, args.checkpoint, fill(TestFlags, args)
    )
    if is_main_process():
        print(describe(folder))
    leave_processes()
