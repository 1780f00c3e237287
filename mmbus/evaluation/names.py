"""Find the scan that another tool or table means."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from unicodedata import normalize

from mmbus.errors import MmbusError
from mmbus.io.images import SUFFIXES
from mmbus.prepare.dataset import Record

_SHOWN = 10


class Names:
    """Matches by ``id``, else by ``source``, else by a file name that is unique.

    Case, the kind of slash, an image extension and outer folders make no difference.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self.by_id = {record.id: record for record in records}
        self.by_path = defaultdict(list)
        for record in records:
            for ending in _endings(record.source):
                self.by_path[ending].append(record)

    def find(self, name: object) -> Record | None:
        endings = _endings(str(name))
        if endings and endings[-1] in self.by_id:
            return self.by_id[endings[-1]]
        matches = next((self.by_path[end] for end in endings if end in self.by_path), [])
        return matches[0] if len(matches) == 1 else None


def listed(names: Sequence[object]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(map(str, names[:_SHOWN])) + more


def refuse(problems: dict[str, list[str]]) -> None:
    """Raise one error that names the items under each heading that has any."""
    if lines := [f"{heading} ({len(n)}): {listed(n)}" for heading, n in problems.items() if n]:
        raise MmbusError("\n  ".join(["Nothing was scored.", *lines]))


def _endings(name: str) -> list[str]:
    """Return a path's endings from the longest to the bare file name."""
    path = PurePosixPath(normalize("NFKC", name).strip().replace("\\", "/").lower())
    parts = (path.with_suffix("") if path.suffix in SUFFIXES else path).parts
    return ["/".join(parts[start:]) for start in range(len(parts))]
