"""Link the lesions in a cine loop's frames into tracks, without keeping the frames."""

import math
from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median

import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import call

MAX_GAP = 5  # frames in a row in which a track's lesion may go unseen
MIN_SIGHTINGS = 3  # a lesion that is seen in fewer frames is a flicker
SHORT_LOOP = 5  # a loop asks for one sighting per this many frames, if that is fewer
STEADY = 7  # sightings over which a probability must hold


@dataclass(frozen=True)
class Track:
    """One lesion through a loop. ``lesion`` is how it looks in ``key_frame``, where it is longest.

    ``p_malignant`` is the highest median of ``STEADY`` sightings in a row. So one odd frame does
    not decide it, and a long rest on a harmless view does not outweigh a suspicious one.
    ``frames`` are those that show it, and ``boxes`` has its (frames, 4) x1, y1, x2, y2 in them.
    """

    label: str
    p_malignant: float | None
    key_frame: int
    lesion: Lesion
    frames: np.ndarray = field(repr=False, compare=False)
    boxes: np.ndarray = field(repr=False, compare=False)


class Tracker:
    """Is given each frame's findings in turn."""

    def __init__(self) -> None:
        self.frame_count = 0
        self._open: list[_Sightings] = []
        self._closed: list[_Sightings] = []

    def add(self, frame: int, lesions: Sequence[Lesion], are_sure: bool = False) -> None:
        """Lesions that ``are_sure``, such as those that a user pointed at, are never flickers."""
        self.frame_count += 1
        owners = _nearest_pairs([each.box for each in lesions], [t.last_box for t in self._open])
        for track in self._open:
            track.unseen += 1
        for number, lesion in enumerate(lesions):
            if number not in owners:
                owners[number] = len(self._open)
                self._open.append(_Sightings(frame, lesion))
            self._open[owners[number]].add(frame, lesion, are_sure)
        ended = [track for track in self._open if track.unseen > MAX_GAP]
        self._closed += [track for track in ended if self._is_steady(track)]
        self._open = [track for track in self._open if track.unseen <= MAX_GAP]

    def tracks(self, threshold: float | None) -> list[Track]:
        """Return the tracks so far without the flickers, in the order of their first frames."""
        steady = [track for track in self._closed + self._open if self._is_steady(track)]
        return [track.summary(threshold) for track in sorted(steady, key=lambda t: t.frames[0])]

    def _is_steady(self, track: "_Sightings") -> bool:
        needed = min(MIN_SIGHTINGS, math.ceil(self.frame_count / SHORT_LOOP))
        return track.is_sure or len(track.frames) >= needed


class _Sightings:
    """A track as it grows. A frame costs it five numbers."""

    def __init__(self, frame: int, lesion: Lesion) -> None:
        self.key_frame, self.largest = frame, lesion
        self.frames, self.corners = array("i"), array("d")
        self.unseen, self.is_sure = 0, False
        self._recent: deque[float] = deque(maxlen=STEADY)
        self._highest = 0.0

    @property
    def last_box(self) -> list[float]:
        return self.corners[-4:].tolist()

    def add(self, frame: int, lesion: Lesion, is_sure: bool) -> None:
        self.unseen = 0
        self.is_sure |= is_sure
        self.frames.append(frame)
        self.corners.extend(lesion.box)
        if _size(lesion) > _size(self.largest):
            self.key_frame, self.largest = frame, lesion
        if lesion.p_malignant is not None:
            self._recent.append(lesion.p_malignant)
        if len(self._recent) == STEADY:
            self._highest = max(self._highest, median(self._recent))

    def summary(self, threshold: float | None) -> Track:
        p_malignant = max(self._highest, median(self._recent)) if self._recent else None
        label = UNDIAGNOSED if p_malignant is None else call(p_malignant, threshold)
        return Track(
            label=label,
            p_malignant=p_malignant,
            key_frame=self.key_frame,
            lesion=replace(self.largest, label=label, p_malignant=p_malignant),
            frames=np.array(self.frames),
            boxes=np.array(self.corners).reshape(-1, 4),
        )


def _size(lesion: Lesion) -> tuple[float, float]:
    """In millimetres where known, since the zoom may change. The score settles a tie."""
    return lesion.diameter_mm or lesion.diameter_px or 0.0, lesion.score


def _nearest_pairs(boxes: list[list[float]], earlier: list[list[float]]) -> dict[int, int]:
    """Pair boxes with earlier ones, the most alike first.

    A lesion's middle may move by up to its own length from one sighting to the next.
    """
    new, old = np.reshape(boxes, (-1, 1, 2, 2)), np.reshape(earlier, (1, -1, 2, 2))
    length = np.maximum(np.ptp(new, axis=2), np.ptp(old, axis=2)).max(axis=2)
    moved = np.linalg.norm(new.mean(axis=2) - old.mean(axis=2), axis=2)
    unlike = np.abs(new - old).sum(axis=(2, 3))
    is_near = moved <= length
    pairs: dict[int, int] = {}
    for box, other in np.argwhere(is_near)[np.argsort(unlike[is_near])].tolist():
        if box not in pairs and other not in pairs.values():
            pairs[box] = other
    return pairs
