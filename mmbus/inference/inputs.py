"""What a user hands to a predictor, as a stream of scans."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from mmbus.data.areas.area import Area
from mmbus.data.dataset import Dataset, is_dataset
from mmbus.errors import MmbusError
from mmbus.inference.user_boxes import UserBox
from mmbus.io.files import visible_files
from mmbus.io.images import from_array
from mmbus.io.mask_names import pair_masks
from mmbus.io.scans import Scan, holds_scan, read_frames
from mmbus.io.spacing import Region

Input = str | os.PathLike | np.ndarray | Image.Image


@dataclass(frozen=True)
class Item:
    """A file or an array. ``id`` is its id in a data set, and ``boxes`` are the user's.

    A data set's scan has the ``areas`` that ``prepare`` found, which a test uses too.
    """

    source: str
    content: Path | np.ndarray
    id: str | None = None
    pixel_mm: float | None = None
    boxes: Sequence[UserBox] = ()
    areas: Sequence[Area] = ()

    def scans(self) -> Iterator[Scan]:
        """Yield its frames. ``pixel_mm``, a pixel's width, serves those without a spacing."""
        content, frames_seen = self.content, set()
        frames = read_frames(content) if isinstance(content, Path) else [Scan(from_array(content))]
        for scan in frames:
            self.boxes_in(scan)  # a box that misses the scan is an error of this file alone
            frames_seen.add(scan.frame or 0)
            if self.pixel_mm and not scan.regions:
                given = Region.everywhere(self.pixel_mm, self.pixel_mm * scan.pixel_aspect)
                scan = replace(scan, regions=[given])
            yield scan
        if missing := {box.frame or 0 for box in self.boxes if box.frame} - frames_seen:
            raise MmbusError(
                f"{self.source} has no frame {min(missing)}, for which a box is given."
            )

    def boxes_in(self, scan: Scan) -> list[list[float]]:
        own = [box for box in self.boxes if box.frame in (None, scan.frame or 0)]
        return [box.within(scan.pixels.shape, self.source) for box in own]


def find_items(
    inputs: Iterable[Input],
    fold: int | None = None,
    part: str | None = None,
    pixel_mm: float | None = None,
    skipped: list[str] | None = None,
) -> Iterator[Item]:
    """List arrays, files, the scans below folders, and a ``part`` of data sets.

    A folder's other files, and its masks, are added to ``skipped``.
    """
    if pixel_mm is not None and not 0 < pixel_mm < np.inf:
        raise MmbusError(f"A pixel cannot be {pixel_mm} mm wide.")
    if part not in (None, "all") and fold is None:
        raise MmbusError("--part needs --fold.")
    for number, given in enumerate(inputs):
        if isinstance(given, np.ndarray | Image.Image):
            pixels = given if isinstance(given, np.ndarray) else np.asarray(given.convert("RGBA"))
            yield Item(f"array_{number}", pixels, pixel_mm=pixel_mm)
        elif not isinstance(given, str | os.PathLike):
            raise MmbusError(f"A scan is a path, an array or a PIL image, not {type(given)}.")
        elif is_dataset(path := Path(given)):
            for record in Dataset(path).part(
                fold or 0, part or ("all" if fold is None else "test")
            ):
                size = record.pixel_mm or pixel_mm
                yield Item(record.source, record.image, record.id, size, areas=record.scan_areas)
        elif fold is not None:
            raise MmbusError(f"--fold needs a prepared data set, which {path} is not.")
        else:
            files = (
                _scans_below(path, [] if skipped is None else skipped) if path.is_dir() else [path]
            )
            yield from (Item(file.as_posix(), file, pixel_mm=pixel_mm) for file in files)


def _scans_below(folder: Path, skipped: list[str]) -> Iterator[Path]:
    files = list(visible_files(folder))
    scans = pair_masks([file for file in files if holds_scan(file)]).scans
    for file in files:
        if file in scans:
            yield file
        else:
            skipped.append(file.relative_to(folder).as_posix())
