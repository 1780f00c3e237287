"""Find the files that a table or JSON file names, from wherever it was written."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from mmbus.io.mask_names import is_mask_folder
from mmbus.io.names import ByPath, endings, words


class Finder:
    """Each method returns all files that fit best, so one unless the name is unclear.

    ``root`` is the innermost folder that encloses all ``pictures``.
    """

    def __init__(
        self, folder: Path, root: Path, pictures: Sequence[Path], files: Sequence[Path]
    ) -> None:
        self.folder, self.root = folder, root
        self.pictures = ByPath((path.relative_to(folder).as_posix(), path) for path in pictures)
        self.files = ByPath((path.relative_to(folder).as_posix(), path) for path in files)
        self.folders = {_parent_name(str(path)) for path in pictures}

    def scans(self, name: str, listed_in: Path) -> list[Path]:
        if direct := self._direct(name, listed_in):
            return [direct]
        matches = self._namesakes(name, self.pictures)
        # The namesake of a missing scan may be its mask.
        if not any(map(is_mask_folder, _path(name).parent.parts)):
            matches = [path for path in matches if not self._in_mask_folder(path)]
        # instances_val.json lists what is in images/val.
        return self._closest(matches, name, words(str(listed_in.relative_to(self.folder))))

    def masks(self, name: str, listed_in: Path, image: Path | None) -> list[Path]:
        if (direct := self._direct(name, listed_in)) and direct != image:
            return [direct]
        matches = self._namesakes(name, self.pictures) or self._namesakes(name, self.files)
        matches = [path for path in matches if path != image]
        in_mask_folders = [path for path in matches if self._in_mask_folder(path)]
        hints = words(os.path.relpath(image.parent, self.folder)) if image else []
        return self._closest(in_mask_folders or matches, name, hints)

    def _direct(self, name: str, listed_in: Path) -> Path | None:
        """Take the name for a path, from the file that lists it or from the source's folder."""
        for start in (listed_in.parent, self.folder):
            for spelling in (name, unquote(name)):
                path = Path(os.path.normpath(start / _path(spelling)))
                if os.path.isfile(path):  # noqa: PTH113, as it takes a name of any length
                    return path
        return None

    def _namesakes(self, name: str, index: ByPath[Path]) -> list[Path]:
        """Return the files whose path ends as ``name`` does, which may be written as in a URL."""
        if not index.matches(name):
            name = unquote(name)
        matches = index.matches(name)
        # If the folder that it names is there, a namesake in another folder is not the file.
        if (parent := _parent_name(name)) in self.folders:
            return [path for path in matches if _parent_name(str(path)) == parent]
        return matches

    def _closest(self, matches: list[Path], name: str, hints: Sequence[str]) -> list[Path]:
        """Prefer the extension that was named, and then the folders that share most ``hints``."""
        suffix = _path(name).suffix.lower()
        matches = _best(matches, lambda path: path.suffix.lower() == suffix)
        return _best(matches, lambda path: len(set(hints) & set(self._folder_words(path))))

    def _folder_words(self, path: Path) -> list[str]:
        return words(str(path.parent.relative_to(self.folder)))

    def _in_mask_folder(self, path: Path) -> bool:
        return any(map(is_mask_folder, Path(os.path.relpath(path.parent, self.root)).parts))


def _best(paths: list[Path], merit: Callable[[Path], int]) -> list[Path]:
    """Return all paths that tie for the highest merit."""
    most = max(map(merit, paths), default=0)
    return [path for path in paths if merit(path) == most]


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _parent_name(name: str) -> str:
    """Return the name of a file's folder, spelled as :func:`endings` spells it."""
    whole = endings(name)
    return PurePosixPath(whole[0]).parent.name if whole else ""
