"""A folder or a zip, opened as a folder."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mmbus.errors import MmbusError
from mmbus.prepare.busi import WHERE_TO_GET

MAX_UNPACKED_BYTES = 20 * 2**30


@contextmanager
def opened(source: Path) -> Iterator[Path]:
    """Yield ``source`` itself, or a temporary folder with its contents if it is a zip."""
    if not source.exists():
        raise MmbusError(f"{source} does not exist.\n{WHERE_TO_GET}")
    if source.is_dir():
        yield source.resolve()
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, source.name)
        try:
            with zipfile.ZipFile(source) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise MmbusError(f"{source} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB.")
                archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise MmbusError(f"{source} is neither a folder nor a whole zip: {error}") from error
        yield folder
