"""Find the scan that another tool or table means."""

from collections.abc import Sequence

from mmbus.data.dataset import Record
from mmbus.errors import MmbusError
from mmbus.io.names import ByPath, endings, listed


class Names:
    """Matches by ``id``, else by ``source``, else by a file name that is unique."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.by_id = {record.id: record for record in records}
        self.by_path = ByPath((record.source, record) for record in records)

    def find(self, name: object) -> Record | None:
        paths = endings(str(name))
        stem = paths[-1] if paths else ""
        if stem in self.by_id:
            return self.by_id[stem]
        matches = self.by_path.matches(str(name))
        return matches[0] if len(matches) == 1 else None


def refuse(problems: dict[str, list[str]]) -> None:
    """Raise one error that names the items under each heading that has any."""
    lines = [
        f"{heading} ({len(items)}): {listed(items)}" for heading, items in problems.items() if items
    ]
    if lines:
        raise MmbusError("\n  ".join(["Nothing was scored.", *lines]))
