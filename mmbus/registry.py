"""Registration into the registries of mmdet, mmseg and mmpretrain."""

from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

import mmbus.compat.stack  # noqa: F401

Class = TypeVar("Class", bound=type)
HOSTS = ("mmdet", "mmseg", "mmpretrain")


def register(kind: str, *hosts: str) -> Callable[[Class], Class]:
    """Register a class as one of the ``kind`` (such as "MODELS") of the hosts, by default all."""

    def decorate(cls: Class) -> Class:
        for host in hosts or HOSTS:
            getattr(import_module(f"{host}.registry"), kind).register_module(module=cls)
        return cls

    return decorate
