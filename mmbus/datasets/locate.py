"""Find the data set that a config names, and prepare BUSI if only its download is there."""

from pathlib import Path

from filelock import FileLock

import mmbus
from mmbus.data.dataset import Dataset, is_dataset
from mmbus.errors import MmbusError
from mmbus.prepare.download import WHERE_TO_GET, find_download

BUSI = Path("data/busi")


def open_dataset(root: str | Path) -> Dataset:
    """Open a data set. ``data/busi`` is sought in the current folder, then in mmbus's checkout."""
    if Path(root) != BUSI:
        return Dataset(root)
    for place in (BUSI, Path(mmbus.__file__).parents[1] / BUSI):
        if not is_dataset(place) and (download := find_download(place.parent)):
            _prepare_once(download, place)
        if is_dataset(place):
            return Dataset(place)
    raise MmbusError(
        f"BUSI is not in {BUSI.parent.resolve()}.\n{WHERE_TO_GET}\n"
        "Put the zip or its folder there and run this again, or name a data set with --data DIR.\n"
        "To try mmbus without data, run: mmbus demo"
    )


def _prepare_once(download: list[Path], place: Path) -> None:
    """Of several processes that start together, one prepares and the others wait."""
    from mmbus.prepare.build import prepare  # these two are slow to import
    from mmbus.report.audit import describe, write_audit

    with FileLock(place.with_name(".prepare.lock")):
        if not is_dataset(place):
            print(f"Preparing BUSI as {place}. This takes about a minute, once.", flush=True)
            print(describe(prepare(download, place, draw=write_audit)), flush=True)
