"""What class names mean: in a cell, and in the names of folders and files."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from mmbus.data.dataset import LABELS
from mmbus.data.labels import UNDIAGNOSED
from mmbus.errors import MmbusError
from mmbus.io.mask_names import IMAGE_WORD, MASK_WORD
from mmbus.io.names import words

SPLIT_WORD = re.compile(r"train(ing)?|val(id|idation)?|test(ing)?")
# Words that can stand beside a class in a folder's name without changing its meaning.
_NEUTRAL = re.compile(
    r"\d+|(case|class|tumou?r|lesion|nodule|patient|sample|file|folder|set|dataset|breast|frame)s?"
    r"|mass(es)?|data|us|bus|busi|ultrasound|cancer|tissue|png|jpe?g|bmp|tiff?|dicom|dcm|all|raw"
)
# Words that do change it, as in "not malignant" and "probably benign".
_QUALIFIER = re.compile(
    r"non?|not|never|without|pre|un|ab|anti|semi|pseudo|false|neg(ative)?|free|except|excluded"
    r"|(un)?likely|probabl[ey]|possibl[ey]|maybe|suspect(ed)?|suspicious|like|looking|or|vs"
)
_GLUED = re.compile(rf"(non|not|pre)({'|'.join(LABELS)})")  # as in "nonmalignant"
_LESION_WORD = re.compile(
    r"(lesion|tumou?r|nodule|finding|segment|segmentation|label|mask|roi|object)s?|mass(es)?"
    r"|foreground"
)
_NO_LESION = (["background"], ["no", "lesion"])


class Labels:
    """The three labels, and the user's own names for them."""

    def __init__(self, own: dict[str, str]) -> None:
        self.by_name = {_plain(name): label for name, label in own.items()}
        self.by_name = {label: label for label in LABELS} | self.by_name

    def meaning(self, text: str) -> str | None:
        return self.by_name.get(_plain(text))

    def of_cell(self, text: str, place: str) -> str:
        if label := self.meaning(text):
            return label
        if _plain(text) == UNDIAGNOSED:
            return UNDIAGNOSED
        if not text.strip():
            raise MmbusError(f"{place} has no label.")
        raise MmbusError(
            f"{place}: the label {text!r} is not benign, malignant or normal. Say what each "
            "label means, as in: --labels 0=benign 1=malignant"
        )

    def class_of(self, name: str) -> str | None:
        """Return the label of what an annotation tool calls ``name``, if that is clear.

        "Malignant mass" is malignant. "Tumor" and "Segment_1" are lesions without a diagnosis.
        """
        if label := self.meaning(name):
            return label
        if words(name) in _NO_LESION:
            return "normal"
        rest = [word for word in words(name) if not word.isdecimal() and word != "breast"]
        others = [word for word in rest if not _LESION_WORD.fullmatch(word)]
        if len(others) == 1:
            return self.meaning(others[0])
        return UNDIAGNOSED if rest and not others else None

    def predicted_class(self, name: str, is_alone: bool) -> str | None:
        """A model with one class only marks lesions, whatever that is called."""
        return UNDIAGNOSED if is_alone else self.class_of(name)

    def of_class(self, name: str, place: str) -> str:
        if label := self.class_of(name):
            return label
        raise MmbusError(ask_for_class(name, place))

    def of_number(self, number: int, names: dict[int, str], place: str) -> str:
        """Return the label of a numbered class: the user's for its number, or that of its name."""
        return self.meaning(str(number)) or self.of_class(names.get(number, str(number)), place)

    def of_paths(self, paths: Sequence[Path], top: Path) -> dict[Path, str | None]:
        """Return each file's label: that of its innermost class folder, or else of its name.

        A folder's name may have other words, if they can't change its meaning: "benign cases", or
        "Oslo benign" beside "Oslo malignant".
        """
        folders = {path.parent: path.parent.relative_to(top).parts for path in paths}
        # For the other words of a name, such as "Oslo", the labels that they are found with.
        labels_beside: dict[frozenset[str], set[str]] = {}
        for name in {name for names in folders.values() for name in names}:
            if label := self._mentioned(name):
                labels_beside.setdefault(self._other_words(name), set()).add(label)

        def of_folder(names: Sequence[str]) -> str | None:
            for name in reversed(names):
                other = self._other_words(name)
                is_safe = not other or len(labels_beside.get(other, ())) > 1
                if label := self._of_name(name, is_safe):
                    return label
            return None

        by_folder = {folder: of_folder(names) for folder, names in folders.items()}
        # The source's own name is a class only where it has no class folders.
        of_all = None if any(by_folder.values()) else self._of_name(top.name)
        return {path: by_folder[path.parent] or of_all or self._of_file(path) for path in paths}

    def hinted(self, path: Path) -> str | None:
        """Return the label of the innermost folder that is named as exactly that."""
        return next(filter(None, map(self.meaning, reversed(path.parent.parts))), None)

    def is_generic(self, folder: str) -> bool:
        """Whether a folder is named for a class, a split or the kind of files that it holds."""
        if self.meaning(folder) or self._mentioned(folder):
            return True
        return not self._other_words(folder) and not any(map(str.isdecimal, words(folder)))

    def _of_file(self, path: Path) -> str | None:
        """Return the label that a file's name starts with, as in "benign (12).png"."""
        leading = list(takewhile(str.isalpha, words(path.stem)))
        if leading[-1:] == ["no"]:  # as in "benign no 3"
            leading.pop()
        label = self._of_name(" ".join(leading))
        starts_with_it = leading and self.meaning(leading[0])
        return label if starts_with_it or self.meaning(" ".join(leading)) else None

    def _of_name(self, name: str, is_safe: bool = True) -> str | None:
        """Return the label that a name is or mentions. Raise if other words put it in doubt."""
        if label := self.meaning(name):
            return label
        label = self._mentioned(name)
        is_qualified = any(map(_QUALIFIER.fullmatch, words(name)))
        if any(map(_GLUED.fullmatch, words(name))) or (label and (is_qualified or not is_safe)):
            raise MmbusError(
                f"The name {name!r} does not say clearly whether its scans are benign, malignant "
                f'or normal. Say which, as in: --labels "{name}=benign"'
            )
        return label

    def _mentioned(self, name: str) -> str | None:
        """Return the label among a name's words, if there is exactly one."""
        found = {self.by_name[w] for w in words(name) if w in self.by_name and w.isalpha()}
        return found.pop() if len(found) == 1 else None

    def _other_words(self, name: str) -> frozenset[str]:
        """Return the words of a name that are neither labels nor known to be harmless."""
        harmless = (_NEUTRAL, SPLIT_WORD, IMAGE_WORD, MASK_WORD)
        return frozenset(
            word
            for word in words(name)
            if word not in self.by_name and not any(each.fullmatch(word) for each in harmless)
        )


def ask_for_class(name: str, place: str) -> str:
    return (
        f"{place}: the class {name!r} is not benign, malignant or normal. Say what it means, as "
        f'in: --labels "{name}=benign". "lesion" has no diagnosis, and "normal" is no lesion'
    )


def whole_number(text: str) -> str:
    """Return 1 for 1.0, which is how a spreadsheet or pandas may save it."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def _plain(name: str) -> str:
    """Case, and what stands between words, make no difference. A sign does."""
    return re.sub(r"(?<=\w)[-_\s]+(?=\w)", " ", whole_number(name.strip().lower()))
