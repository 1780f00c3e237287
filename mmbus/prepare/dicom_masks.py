"""DICOM Segmentations as masks. They name their scans by UID, whatever the files are called."""

import filecmp
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.dicom import frame_count
from mmbus.io.dicom_segments import Header, read_segments
from mmbus.io.scans import stem
from mmbus.prepare.audit import Fault
from mmbus.prepare.cases import Case, Outline, Shape
from mmbus.prepare.labels import Labels
from mmbus.prepare.model_labels import is_model_labelled
from mmbus.prepare.named_masks import named_outlines, reading_mask


@dataclass(frozen=True)
class DicomSegmentation:
    """What the file at ``path`` has on a ``frame`` of the scan with this UID."""

    path: Path
    scan_uid: str
    labels: Labels
    is_automatic: bool
    frame: int = 0

    def __call__(self, shape: Shape) -> list[Outline]:
        with reading_mask(self.path):
            frames = read_segments(self.path, self.scan_uid)
            if not frames:
                raise MmbusError(f"{self.path} was drawn on another scan")
        return named_outlines(self.path, frames.get(self.frame, {}).values(), self.labels, shape)


def pair_segmentations(headers: dict[Path, Header]) -> dict[Path, list[Path]]:
    """Return the Segmentations of each scan that has any."""
    scans = defaultdict(list)
    for path, header in headers.items():
        if header.uid:
            scans[header.uid].append(path)
    paired = defaultdict(list)
    for path, header in headers.items():
        for uid in header.drawn_on:
            for scan in _owners(path, scans[uid]):
                paired[scan].append(path)
    return paired


def _owners(segmentation: Path, scans: list[Path]) -> list[Path]:
    """Copies of a scan share its UID, but so do different scans after some anonymisers."""
    if all(filecmp.cmp(scans[0], other, shallow=False) for other in scans[1:]):
        return scans
    if namesakes := [scan for scan in scans if f"{stem(scan)}.seg" == stem(segmentation)]:
        return namesakes
    raise MmbusError(
        f"{segmentation.name} could be of {scans[0].name} or {scans[1].name}, which differ but "
        "have one SOP Instance UID. Name each Segmentation as its scan: NAME.seg.dcm."
    )


def drawn_cases(
    case: Case, paths: Sequence[Path], headers: dict[Path, Header], labels: Labels
) -> tuple[list[Case], Path]:
    """Return a scan's cases, and the one of its Segmentations that they are drawn by.

    Viewers save a correction as a new file. So the newest counts, and a person's before a model's.
    """
    uid = headers[case.image].uid if case.image in headers else ""
    drawings = [DicomSegmentation(path, uid, labels, headers[path].is_automatic) for path in paths]
    options = {drawing.path: _per_frame(case, drawing) for drawing in drawings}

    def merit(path: Path) -> tuple[bool, str]:
        return any(map(_is_corrected, options[path])), headers[path].written

    chosen = max(paths, key=merit) if len(paths) > 1 else paths[0]
    return options[chosen], chosen


def _per_frame(case: Case, drawing: DicomSegmentation) -> list[Case]:
    """Of a loop, take each segment's frame with the most pixels. Its neighbours add little."""
    still = replace(case, drawings=[drawing])
    try:
        if frame_count(case.image) == 1:
            return [still]
        frames = read_segments(drawing.path, drawing.scan_uid)
    except MmbusError:
        return [still]  # it is reported when the case is stored
    sizes: dict[int, dict[int, int]] = defaultdict(dict)
    for frame, segments in sorted(frames.items()):
        for number, (_, mask) in segments.items():
            sizes[number][frame] = int(np.count_nonzero(mask))
    drawn = [own for own in sizes.values() if any(own.values())]
    chosen = sorted({max(own, key=own.__getitem__) for own in drawn}) or sorted(frames)[:1]
    return [
        replace(case, drawings=[replace(drawing, frame=n)], frame=n, details=dict(case.details))
        for n in chosen
    ] or [still]


def _is_corrected(case: Case) -> bool:
    """One that cannot be read counts too, so that the model's does not take its place unseen."""
    try:
        outlines = case.drawings[0]((1, 1))
    except Fault:
        return True
    return not is_model_labelled(case, outlines)
