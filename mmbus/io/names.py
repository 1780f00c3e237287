"""Match the names that people and other tools give to files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar
from unicodedata import normalize

from mmbus.io.scans import stem

Item = TypeVar("Item")
_SHOWN = 10


class ByPath(Generic[Item]):
    """Finds items by the longest ending that their path shares with a name.

    Case, the kind of slash, an image extension and outer folders make no difference.
    """

    def __init__(self, items: Iterable[tuple[str, Item]]) -> None:
        self.items = defaultdict(list)
        for path, item in items:
            for ending in endings(path):
                self.items[ending].append(item)

    def matches(self, name: str) -> list[Item]:
        return next((self.items[end] for end in endings(name) if end in self.items), [])


def endings(name: str) -> list[str]:
    """Return a path's endings from the longest to the bare file name."""
    path = PurePosixPath(normalize("NFKC", name).strip().replace("\\", "/").lower())
    parts = (*path.parts[:-1], stem(Path(path.name))) if path.name else path.parts
    return ["/".join(parts[start:]) for start in range(len(parts))]


def words(name: str) -> list[str]:
    """Return the words and the numbers of a name, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", normalize("NFKC", name).lower())


def listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(map(str, names[:_SHOWN])) + more
