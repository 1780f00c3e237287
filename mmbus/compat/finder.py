"""The last resort for ``import mmcv._ext``. Python finds a compiled mmcv's own module first."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

from mmbus.compat import multimodal


def find_spec(name: str, *_: object) -> ModuleSpec | None:
    if name != "mmcv._ext":
        return None
    return spec_from_file_location(name, Path(__file__).with_name("mmcv_ext.py"))


def install() -> None:
    """Do what ``mmbus.pth`` does at start-up, for installs that skip ``.pth`` files."""
    sys.meta_path.append(sys.modules[__name__])
    sys.meta_path.insert(0, multimodal)
