"""The ``mmbus`` command."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence

import mmbus
from mmbus.cli import (
    compare,
    convert,
    demo,
    export,
    masks,
    predict,
    prepare,
    score,
    study,
    test,
    train,
)
from mmbus.compat.noise import silence_deprecations
from mmbus.errors import MmbusError

COMMANDS = {
    "predict": predict,
    "demo": demo,
    "prepare": prepare,
    "convert": convert,
    "train": train,
    "test": test,
    "masks": masks,
    "score": score,
    "compare": compare,
    "study": study,
    "export": export,
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="mmbus", description="Breast ultrasound on OpenMMLab. Research use only."
    )
    parser.add_argument("--version", action="version", version=f"mmbus {mmbus.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    args = parser.parse_args(argv)

    silence_deprecations()
    atexit.register(gc.freeze)  # the last search for garbage would take a second
    try:
        COMMANDS[args.command].run(args)
    except (MmbusError, ImportError, OSError) as error:
        if os.environ.get("MMBUS_TRACEBACK"):
            raise
        sys.exit(f"error: {_explain(error)}")
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        sys.exit(130)


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"The package {error.name} is missing. In the mmbus folder, run: pip install -e ."
    if isinstance(error, ImportError) and "lib" in str(error) and ".so" in str(error):
        return f"{error}\nOpenCV needs system libraries: apt-get install libgl1 libglib2.0-0"
    return str(error)
