"""A file's findings as named segments, which the formats for other tools are written from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmbus.data.lesion_masks import LesionMask, union
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import Entry, read_entry, read_lesion
from mmbus.inference.inputs import Item
from mmbus.io.scans import Scan

Frame = int | None


@dataclass(frozen=True)
class Segment:
    """A lesion of a scan, or a track of a loop. ``sightings`` has it in each of its frames."""

    number: int
    key_frame: Frame
    sightings: dict[Frame, Lesion]

    @property
    def lesion(self) -> Lesion:
        return self.sightings[self.key_frame]

    @property
    def name(self) -> str:
        return f"{self.lesion.label} {self.number}"


@dataclass(frozen=True)
class Annotated:
    """``scans`` is the scan or a loop's key frames, and ``names`` has their file names by frame.

    A loop without a track has its most lesion-like frame instead, so that a missed lesion can be
    drawn. ``found`` is the prediction for a key frame, and says what the model can give.
    """

    item: Item
    scans: list[Scan]
    segments: list[Segment]
    names: dict[Frame, str]
    found: Prediction

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.scans[0].pixels.shape[:2]
        return height, width

    def in_frame(self, frame: Frame) -> list[Segment]:
        return [segment for segment in self.segments if frame in segment.sightings]

    def lesions_in(self, frame: Frame) -> list[Lesion]:
        return [segment.sightings[frame] for segment in self.in_frame(frame)]


def of_scan(item: Item, scan: Scan, image: Entry, folder: Path) -> Annotated:
    """Read a scan's entry in ``images``."""
    _, found = read_entry(image, folder)
    lesions = _with_specks(found)
    segments = [Segment(n, scan.frame, {scan.frame: lesion}) for n, lesion in enumerate(lesions, 1)]
    return Annotated(item, [scan], segments, {scan.frame: _name(image)}, found)


def of_loop(item: Item, images: Iterable[Entry], loop: Entry, folder: Path) -> Annotated:
    """Read a loop's entry in ``loops``, and its frames' in ``images``. Flickers are left out."""
    tracks = loop["tracks"]
    segments = [Segment(n, track["key_frame"], {}) for n, track in enumerate(tracks, 1)]
    boxes = [{each["frame"]: each["box"] for each in track["boxes"]} for track in tracks]
    names = {}
    likeliest: Entry = {"lesion_score": -1}
    for image in images:
        frame = image["frame"]
        likeliest = max(likeliest, image, key=lambda each: each["lesion_score"] or 0)
        for segment, track, box_in in zip(segments, tracks, boxes, strict=True):
            if frame in box_in and image["lesions"]:
                seen = next(each for each in image["lesions"] if each["box"] == box_in[frame])
                diagnosis = {key: track[key] for key in ("label", "p_malignant")}
                segment.sightings[frame] = read_lesion(seen | diagnosis, item.source)
            if frame == segment.key_frame:
                names[frame] = _name(image)
    names = names or {likeliest["frame"]: _name(likeliest)}
    scans = [scan for scan in item.scans() if scan.frame in names]
    return Annotated(item, scans, segments, names, read_entry(likeliest, folder)[1])


def _with_specks(found: Prediction) -> list[Lesion]:
    """Give the largest lesion the specks of the scan's mask, so that the segments add up to it."""
    lesions, mask = found.findings, found.read_mask()
    if mask is None or not lesions:
        return lesions
    specks = mask & ~union((each.mask for each in lesions if each.mask), mask.shape)
    largest = int(np.argmax([each.area_px or 0 for each in lesions]))
    if own := lesions[largest].mask:
        whole = LesionMask.cropped(own.in_scan(mask.shape) | specks)
        lesions[largest] = replace(lesions[largest], mask=whole)
    return lesions


def _name(image: Entry) -> str:
    """Return the name that its pictures have, which no other scan shares."""
    return Path(image["preview"]).stem
