"""Class folders, with masks beside the images or in a parallel folder. BUSI is laid out so."""

from mmbus.io.names import words
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case
from mmbus.prepare.drawings import MaskFile
from mmbus.prepare.labels import SPLIT_WORD
from mmbus.prepare.source import Source


def read(source: Source) -> list[Case] | None:
    if source.index:
        return None
    labels = source.labels.of_paths(list(source.pairing.scans), source.folder)
    cases = [
        Case(path, label, [MaskFile(mask) for mask in source.masks_of(path, label)])
        for path, label in labels.items()
        if label
    ]
    source.used.update(case.image for case in cases)
    folders = {case.image.parent.relative_to(source.folder).as_posix() for case in cases}
    for word in sorted({word for folder in folders for word in words(folder)}):
        if SPLIT_WORD.fullmatch(word):
            source.note(Kind.FOLDERS, word)
    return cases or None
