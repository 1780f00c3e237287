"""Class folders, with masks beside the images or in a parallel folder. BUSI is laid out so."""

import re
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from mmbus.io.scans import stem
from mmbus.prepare.audit import Kind
from mmbus.prepare.cases import Case, mask_files
from mmbus.prepare.source import Source

MASK_NAME = re.compile(r"(.+?)[-_ ](?:mask|gt|seg|segmentation)(?:[-_ ]?\d+)?|mask[-_ ](.+)", re.I)
_MASK_WORD = re.compile(r"masks?|labels?|gts?|annotations?|ground|truths?|groundtruth|seg\w*")
_IMAGE_WORD = re.compile(r"images?|imgs?|scans?|originals?")
_SPLIT_WORD = re.compile(r"train(ing)?|val(id|idation)?|test(ing)?")
Key = tuple[tuple[str, ...], str]


def read(source: Source) -> list[Case] | None:
    images: list[tuple[Path, str, Key]] = []
    masks: dict[Key, list[Path]] = defaultdict(list)
    for path in [] if source.index else source.pictures:
        label, is_mask, key = _describe(path, source)
        if is_mask:
            masks[key].append(path)
        elif label:
            images.append((path, label, key))
    if not images:
        return None

    keys, namesakes = {key for _, _, key in images}, defaultdict(list)
    for key in keys:
        namesakes[key[1]].append(key)
    for key in [key for key in masks if key not in keys]:
        # One folder of masks may serve all classes, while the names are unique.
        owners = [each for each in namesakes[key[1]] if set(key[0]) <= set(each[0])]
        if len(owners) == 1:
            masks[owners[0]] += masks.pop(key)
    for key, paths in masks.items():
        for path in paths if key not in keys else []:
            source.note(Kind.NO_IMAGE, path)
    for word in sorted(
        {word for folder, _ in keys for word in folder if _SPLIT_WORD.fullmatch(word)}
    ):
        source.note(Kind.FOLDERS, word)
    source.used.update([path for path, _, _ in images], *masks.values())
    return [Case(path, label, mask_files(masks.get(key, []))) for path, label, key in images]


def _describe(path: Path, source: Source) -> tuple[str | None, bool, Key]:
    """Return a file's label, whether it is a mask, and what it shares with its partner."""
    name = normalize("NFC", stem(path)).lower()
    match = MASK_NAME.fullmatch(name)
    is_mask, place = bool(match), list[str]()
    label = _label(_words(source.folder.name), source) or _label(_words(name)[:1], source)
    enclosing = len(source.root.relative_to(source.folder).parts)
    for depth, folder in enumerate(path.parent.relative_to(source.folder).parts):
        words = _words(folder)
        rest = [w for w in words if not _MASK_WORD.fullmatch(w) and not _IMAGE_WORD.fullmatch(w)]
        # "benign_masks" holds masks, but "Dataset_BUSI_with_GT" and "images_and_masks" don't.
        if all(word in source.labels or _SPLIT_WORD.fullmatch(word) for word in rest):
            is_mask |= depth >= enclosing and any(map(_MASK_WORD.fullmatch, words))
        label = source.labels.get(folder.lower()) or _label(words, source) or label
        place += rest
    return label, is_mask, (tuple(sorted(place)), (match[1] or match[2]) if match else name)


def _label(words: list[str], source: Source) -> str | None:
    labels = {source.labels[word] for word in words if word in source.labels and word.isalpha()}
    return labels.pop() if len(labels) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", normalize("NFC", name).lower())
