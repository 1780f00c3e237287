"""Which scan a COCO result is of.

A number in ``image_id`` is that of the data set's ``coco/`` files for most tools. Ultralytics
writes the file's name there, as a number if it is one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmbus.data.dataset import Record
from mmbus.errors import MmbusError
from mmbus.evaluation.names import Names
from mmbus.io.scans import stem

Results = list[dict[str, Any]]


def by_scan(
    results: Results, records: Sequence[Record], image_ids: str | None
) -> Iterator[tuple[str, Record | None, Results]]:
    """Yield each image's name, its scan if there is just one, and its results.

    ``file_name`` decides. Without it, ``image_ids`` says if numbers are "coco" ids or file "names".
    """
    per_image = defaultdict(list)
    for result in results:
        per_image[result.get("file_name") or result["image_id"]].append(result)
    numbers = [image for image in per_image if not isinstance(image, str)]
    numbered, names = _numbered(numbers, records, image_ids), Names(records)
    for image, found in per_image.items():
        if isinstance(image, str):
            yield image, names.find(image), found
        else:
            scans = numbered.get(image, [])
            record = scans[0] if len(scans) == 1 else None
            yield f"image_id {image}", record, found


def _numbered(
    numbers: list[int], records: Sequence[Record], image_ids: str | None
) -> dict[int, list[Record]]:
    """Return the scans that each number stands for. Raise if it can be read in both ways."""
    as_ids = {number: [record] for number, record in enumerate(records, 1)}
    as_names: dict[int, list[Record]] = {}
    for record in records:
        if (name := stem(Path(record.source))).isdecimal():
            as_names.setdefault(int(name), []).append(record)
    if image_ids:
        return as_names if image_ids == "names" else as_ids

    # A tool may have seen files that the data set left out, so not all need to be names.
    are_names = 2 * sum(number in as_names for number in numbers) >= len(numbers)
    are_ids = all(number in as_ids for number in numbers)
    if not are_names:
        return as_ids
    if not are_ids:
        return as_names
    for number in numbers:
        by_id = [record.source for record in as_ids[number]]
        by_name = [record.source for record in as_names.get(number, [])]
        if by_name and by_name != by_id:
            raise MmbusError(
                f"image_id {number} is {by_id[0]} in the data set's coco/ files, but it is also "
                f"the name of {by_name[0]}. Say which is meant: --image-ids coco, or "
                "--image-ids names as Ultralytics writes them."
            )
    return as_ids
