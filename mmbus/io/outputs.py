"""The one rule for outputs: a command records what it wrote, and replaces only that.

The record is a hidden file in the folder, with the SHA-256 of each file. A file that is not in
it, or that has changed since, is the user's. It is never removed or replaced.
"""

import contextlib
import hashlib
import itertools
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from mmbus.errors import MmbusError
from mmbus.io.files import PARTIAL, clear_drafts, draft_folder, read_json, write_json
from mmbus.io.names import listed
from mmbus.io.output_kinds import OutputKind


class OutputFolder:
    """A folder that takes one ``kind`` of output. Opening it raises if it cannot."""

    def __init__(self, path: Path, kind: OutputKind, overwrite: bool) -> None:
        self.path, self.kind, self.overwrite = path, kind, overwrite
        self._record = path / f".mmbus-{kind.name}.json"
        self._check()

    @contextlib.contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder, whose files replace the earlier ones if the block finishes."""
        is_new = not self.path.exists()
        clear_drafts(self.path)
        clear_drafts(self.path.parent, holding=self.path.name)  # where mmbus 0.1 kept them
        try:
            with draft_folder(self.path) as scratch:
                draft = scratch / self.path.resolve().name
                draft.mkdir()
                yield draft
                self._replace_with(draft)
        finally:
            if is_new:
                _remove_if_empty([self.path])

    def _check(self) -> set[str]:
        """Return the files of the earlier output, if they may be replaced."""
        if self.path.is_file():
            raise MmbusError(f"{self.path} is a file. Choose another folder.")
        if self._record.exists():
            hashes = read_json(self._record)["files"]
            earlier = self._present(hashes)
            changed = [name for name in earlier if _hash(self.path / name) != hashes[name]]
        else:
            earlier, changed = self._present(self.kind.files_in(self.path)), []
            if not earlier:
                self._check_unused()
        if self.kind.index in earlier and not self.overwrite:
            raise MmbusError(
                f"{self.path} already holds {self.kind.description}. "
                "Add --overwrite to replace what is there."
            )
        self._refuse(changed, "files that were changed after mmbus wrote them")
        return earlier

    def _check_unused(self) -> None:
        """Say at once what the folder's first output would run into after all its work."""
        others = [path.name for path in self.path.glob("*") if not path.name.startswith(PARTIAL)]
        if self.kind.needs_own_folder and others:
            raise MmbusError(
                f"{self.path} is not empty, and does not hold {self.kind.description}. "
                "Choose another folder."
            )
        self._refuse_foreign([name for name in others if name in self.kind.names])

    def _replace_with(self, draft: Path) -> None:
        earlier = self._check()  # the folder may have changed during the work
        files = [path for path in draft.rglob("*") if path.is_file()]
        hashes = {path.relative_to(draft).as_posix(): _hash(path) for path in sorted(files)}
        self._refuse_foreign([name for name in hashes.keys() - earlier if self._is_taken(name)])

        if self._record.exists():
            for name in earlier:
                (self.path / name).unlink()
        elif earlier:
            self._set_aside(earlier)
        folders = {folder for name in earlier for folder in Path(name).parents[:-1]}
        _remove_if_empty(self.path / folder for folder in sorted(folders, reverse=True))
        # Wherever a kill comes, the record covers all that is there, and the index comes last.
        write_json(self._record, {"files": hashes})
        self._move(hashes, draft, self.path)

    def _set_aside(self, names: Collection[str]) -> None:
        """Without a record there is no telling what the user has changed, so all of it is kept."""
        numbered = (self.path / f"old-{self.kind.name}-{n}" for n in itertools.count(1))
        kept = next(folder for folder in numbered if not folder.exists())
        self._move(names, self.path, kept)
        print(f"The earlier files are now in {kept}. Delete it unless you had changed any of them.")

    def _move(self, names: Collection[str], source: Path, target: Path) -> None:
        for name in sorted(names, key=lambda name: name == self.kind.index):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source / name, target / name)

    def _present(self, names: Iterable[str]) -> set[str]:
        """A folder may come from anyone, so a name that leads out of it does not count."""
        inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
        return {name for name in inside if (self.path / name).is_file()}

    def _is_taken(self, name: str) -> bool:
        folders = (self.path / folder for folder in Path(name).parents)
        return os.path.lexists(self.path / name) or any(folder.is_file() for folder in folders)

    def _refuse_foreign(self, names: Collection[str]) -> None:
        self._refuse(names, "files in the way that this command did not write")

    def _refuse(self, names: Collection[str], what: str) -> None:
        if names:
            raise MmbusError(
                f"{self.path} has {what}: {listed(sorted(names))}.\n"
                "Nothing was replaced. Move them away, or choose another folder."
            )


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
