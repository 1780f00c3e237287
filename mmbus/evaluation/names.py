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
        if record := self.by_id.get("".join(endings(str(name))[-1:])):
            return record
        matches = self.by_path.matches(str(name))
        return matches[0] if len(matches) == 1 else None


def refuse(problems: dict[str, list[str]]) -> None:
    """Raise one error that names the items under each heading that has any."""
    if lines := [f"{heading} ({len(n)}): {listed(n)}" for heading, n in problems.items() if n]:
        raise MmbusError("\n  ".join(["Nothing was scored.", *lines]))
