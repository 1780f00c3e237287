"""nnU-Net's raw layout: ``dataset.json``, with ``imagesTr`` and ``labelsTr`` and their like."""

import re
from collections.abc import Iterator
from pathlib import Path

from mmbus.data.labels import UNDIAGNOSED
from mmbus.errors import MmbusError
from mmbus.io.label_maps import nnunet_classes
from mmbus.io.scans import stem
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import AS_DRAWN, Case
from mmbus.prepare.named_masks import LabelMap
from mmbus.prepare.source import Source

_CHANNEL = re.compile(r"(.+)_(\d{4})")


def read(source: Source) -> list[Case] | None:
    indexes = [
        path
        for path in source.lists({".json"})
        if path.name == "dataset.json" and any(path.parent.glob("imagesT[rs]*"))
    ]
    return [case for index in indexes for case in _cases(source, index)] or None


def _cases(source: Source, index: Path) -> Iterator[Case]:
    names, place = nnunet_classes(index), source.name_from_top(index)
    classes = {value: source.labels.of_number(value, names, place) for value in names}
    pictures = [path for path in source.pictures if path.parent.parent == index.parent]
    by_name = {(path.parent.name, stem(path)): path for path in pictures}
    images = [path for path in pictures if path.parent.name.startswith("images")]
    images.sort(key=lambda path: path.parent.name != "imagesTr")
    seen = set()
    for image in images:
        folder = image.parent.name.replace("images", "labels", 1)
        name = stem(image)
        if (folder, name) not in by_name:
            name = _case_name(source, image)
        mask = by_name.get((folder, name))
        if not mask and not (index.parent / folder).is_dir():
            continue  # test scans without labels
        source.used.update(filter(None, (image, mask)))
        if name in seen:
            continue  # `mmbus convert` repeats each scan in the test folder of its fold
        seen.add(name)
        if mask:
            yield Case(image, AS_DRAWN, [LabelMap(mask, image, classes)])
        else:
            yield Case(image, UNDIAGNOSED)
    if (index.parent / "splits_final.json").exists():
        source.note(Kind.FOLDERS, "splits_final.json")


def _case_name(source: Source, image: Path) -> str:
    """Return ``a`` for ``a_0000.png``."""
    match = _CHANNEL.fullmatch(stem(image))
    if match and int(match[2]):
        raise MmbusError(
            f"{source.name_from_top(image)} is a further channel of {match[1]}. mmbus takes one "
            "grey or RGB picture per scan, so keep only the files that end in _0000."
        )
    return match[1] if match else stem(image)
