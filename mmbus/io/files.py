"""Files that are written whole or not at all, and that carry a format version."""

import json
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmbus.errors import MmbusError

FORMAT = 1
PARTIAL = ".partial-"
DRAWN = ("masks", "overlays", "heatmaps", "previews")
_PREDICT_RECORD = ".mmbus-predictions.json"
_IN_USE = ".in-use"
_LITTER = (".", "~$", "__macosx", "thumbs.db", "desktop.ini")


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a path for a file, which replaces ``target`` if the block finishes."""
    with draft_folder(target.parent) as folder:
        draft = folder / target.name
        yield draft
        draft.replace(target)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden, temporary folder. It is locked, which tells it from one that a kill left."""
    parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=PARTIAL, dir=parent) as folder,
        FileLock(Path(folder, _IN_USE)),
    ):
        yield Path(folder)


def clear_drafts(parent: Path, holding: str = "") -> None:
    """Remove the draft folders that no running process has, or those of them that hold a name."""
    for folder in parent.glob(f"{PARTIAL}*"):
        if (folder / holding).is_dir() and not folder.is_symlink():
            with suppress(Timeout, OSError):
                FileLock(folder / _IN_USE).acquire(timeout=0).lock.release()
                shutil.rmtree(folder)


@contextmanager
def locked(folder: Path, if_taken: str) -> Iterator[None]:
    """Hold a folder for this process alone, or refuse with the message ``if_taken``."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise MmbusError(if_taken) from None
    with lock:
        yield


def visible_files(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder in natural order, without hidden ones and system litter.

    What mmbus wrote there, as a data set or as predictions, is passed over too.
    """
    visited, predicted = set(), set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        place = Path(parent)
        ours = {"dataset.json", "manifest.csv"} <= set(names) and place != folder
        if ours or place.resolve() in visited:
            folders.clear()
            continue
        visited.add(place.resolve())
        drawn = DRAWN if "predictions.json" in names else ()
        folders[:] = [name for name in _without_litter(folders) if name not in drawn]
        if _PREDICT_RECORD in names:
            predicted |= {place / name for name in read_json(place / _PREDICT_RECORD)["files"]}
        paths = (place / name for name in _without_litter(names))
        yield from (path for path in paths if path.is_file() and path not in predicted)


def _without_litter(names: list[str]) -> list[str]:
    def natural(name: str) -> str:
        return re.sub(r"\d+", lambda n: n[0].zfill(12), unicodedata.normalize("NFC", name).lower())

    return sorted((name for name in names if not name.lower().startswith(_LITTER)), key=natural)


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write ``content`` with the current format version."""
    write_text(path, json.dumps({"format": FORMAT, **content}, indent=1))


def write_text(path: Path, text: str) -> None:
    with staged(path) as draft:
        draft.write_text(text, encoding="utf-8")


def read_json(path: Path) -> Any:
    """Read JSON, and check its format version if it has one."""
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise MmbusError(f"Cannot read {path}: {error}") from error
    if isinstance(content, dict):
        check_format(content, path)
    return content


def check_format(content: dict[str, Any], name: object) -> None:
    """Refuse what a later release wrote."""
    if content.get("format", FORMAT) > FORMAT:
        raise MmbusError(
            f"{name} has format {content['format']}, and this mmbus reads up to {FORMAT}. "
            "Upgrade mmbus to open it."
        )
