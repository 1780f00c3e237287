"""Read DICOM Segmentations, and tell which scans they were drawn on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mmbus.errors import MmbusError
from mmbus.io.dicom import is_dicom, reading


@dataclass(frozen=True)
class Header:
    """``drawn_on`` has the UIDs of a Segmentation's scans. ``written`` sorts by date and time."""

    uid: str
    modality: str
    drawn_on: frozenset[str] = frozenset()
    written: str = ""
    is_automatic: bool = False


def read_header(path: Path) -> Header | None:
    """Return nothing for another kind of file, or a broken one, which its reader will report."""
    try:
        if not is_dicom(path):
            return None
        with _opened(path, stop_before_pixels=True) as tags:
            uid, modality = tags.get("SOPInstanceUID", ""), tags.get("Modality", "")
            if modality != "SEG":
                return Header(uid, modality)
            drawn = [each for each in tags.SegmentSequence if each.SegmentNumber]
            return Header(
                uid,
                modality,
                drawn_on=frozenset(scan for scan, _ in _sources(tags)),
                written=f"{tags.get('ContentDate', '')}{tags.get('ContentTime', '')}",
                is_automatic=all(each.SegmentAlgorithmType == "AUTOMATIC" for each in drawn),
            )
    except MmbusError:
        return None


def read_segments(path: Path, scan_uid: str) -> dict[int, dict[int, tuple[str, np.ndarray]]]:
    """Return the name and mask of each segment on a scan, by frame from 0 and segment number."""
    found: dict[int, dict[int, tuple[str, np.ndarray]]] = {}
    with _opened(path) as tags:
        names = {each.SegmentNumber: each.SegmentLabel for each in tags.SegmentSequence}
        planes = tags.pixel_array.reshape(-1, tags.Rows, tags.Columns)
        for index, (plane, (uid, frame)) in enumerate(zip(planes, _sources(tags), strict=True)):
            if uid == scan_uid:
                segments = found.setdefault(frame, {})
                for number, mask in _masks(tags, index, plane):
                    if number in segments:
                        raise ValueError("it does not say which frame each of its masks is of")
                    segments[number] = names[number], mask
    return found


def _masks(tags: Any, index: int, plane: np.ndarray) -> list[tuple[int, np.ndarray]]:
    if tags.SegmentationType == "LABELMAP":
        return [(number, plane == number) for number in np.unique(plane).tolist() if number]
    number = _group(tags, index, "SegmentIdentificationSequence").ReferencedSegmentNumber
    return [(number, plane > (tags.get("MaximumFractionalValue") or 1) / 2)]


def _sources(tags: Any) -> list[tuple[str, int]]:
    """Return the scan's UID and frame for each of the Segmentation's frames."""
    series = tags.get("ReferencedSeriesSequence", [])
    listed = [image for each in series for image in each.get("ReferencedInstanceSequence", [])]
    sources = []
    for index in range(int(tags.get("NumberOfFrames") or 1)):
        derivation = _group(tags, index, "DerivationImageSequence")
        images = (derivation and derivation.get("SourceImageSequence")) or listed
        if len(images) != 1:
            sources.append(("", 0))
            continue
        frame = int(images[0].get("ReferencedFrameNumber") or 1) - 1
        sources.append((images[0].ReferencedSOPInstanceUID, frame))
    return sources


def _group(tags: Any, index: int, keyword: str) -> Any:
    """Return a frame's own functional group, or the one that all frames share."""
    own = tags.get("PerFrameFunctionalGroupsSequence")
    holders = [*([own[index]] if own else []), *tags.get("SharedFunctionalGroupsSequence", [])]
    return next((holder.get(keyword)[0] for holder in holders if holder.get(keyword)), None)


@contextmanager
def _opened(path: Path, stop_before_pixels: bool = False) -> Iterator[Any]:
    import pydicom

    with reading(path):
        yield pydicom.dcmread(path, stop_before_pixels=stop_before_pixels, force=True)
