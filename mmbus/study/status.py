"""What a job tells the study: how far it is, and why it failed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mmbus.engine.hooks.progress import PROGRESS
from mmbus.errors import MmbusError
from mmbus.io.files import read_json, write_json

FAILURE = "failure.json"


@dataclass(frozen=True)
class Progress:
    """Of the stage that a job is training. Both are ``None`` before and after a training."""

    epoch: int | None = None
    seconds_left: float | None = None

    def __str__(self) -> str:
        return "loading or testing" if self.epoch is None else f"epoch {self.epoch}"


def read_progress(folder: Path) -> Progress:
    for path in _progress_files(folder):
        with suppress(MmbusError):  # the file goes when its training ends, which may be just now
            content = read_json(path)
            return Progress(content["epoch"], content["seconds_left"])
    return Progress()


@contextmanager
def recording_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        write_json(folder / FAILURE, {"type": type(error).__name__, "message": str(error)})
        raise


def read_failure(folder: Path) -> str | None:
    """Return the job's error in one line, or ``None`` if it was killed or crashed without one."""
    if not (folder / FAILURE).exists():
        return None
    failure = read_json(folder / FAILURE)
    lines = failure["message"].strip().splitlines() or [""]
    if lines[0].startswith("Caught "):  # torch relays a loader's error with its whole traceback
        return lines[-1]
    return lines[0] if failure["type"] == MmbusError.__name__ else f"{failure['type']}: {lines[0]}"


def clear_status(folder: Path) -> None:
    """Forget what an earlier attempt at the job said."""
    for path in [folder / FAILURE, *_progress_files(folder)]:
        path.unlink(missing_ok=True)


def _progress_files(folder: Path) -> list[Path]:
    """A pipeline trains each stage in a folder of its own."""
    return [*folder.glob(PROGRESS), *folder.glob(f"[!.]*/{PROGRESS}")]
