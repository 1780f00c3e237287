"""A cine loop's one result, and its entry under ``loops`` in ``predictions.json``."""

from dataclasses import dataclass, replace

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import NONE, call
from mmbus.findings.serialiser import Entry, write_lesion
from mmbus.findings.tracking import Track


@dataclass(frozen=True)
class Loop:
    """``frames`` is how many frames were examined, and ``tracks`` has one track per lesion."""

    source: str
    frames: int
    tracks: list[Track]
    threshold: float | None = None

    @property
    def lesions(self) -> list[Lesion]:
        """Each track's lesion, as in its key frame."""
        return [track.lesion for track in self.tracks]

    @property
    def p_malignant(self) -> float | None:
        """The highest of its tracks', or ``None`` if no lesion was found."""
        return max((t.p_malignant for t in self.tracks if t.p_malignant is not None), default=None)

    @property
    def label(self) -> str:
        if self.p_malignant is not None:
            return call(self.p_malignant, self.threshold)
        return UNDIAGNOSED if self.tracks else NONE


def write_loop(loop: Loop) -> Entry:
    return {
        "source": loop.source,
        "frames": loop.frames,
        "result": loop.label,
        "p_malignant": loop.p_malignant,
        "threshold": loop.threshold,
        "tracks": [_write_track(track) for track in loop.tracks],
    }


def _write_track(track: Track) -> Entry:
    """A track has a lesion's fields. Its mask is in the key frame's entry in ``images``."""
    lesion = write_lesion(replace(track.lesion, mask=None))
    del lesion["mask"]
    sightings = zip(track.frames.tolist(), track.boxes.tolist(), strict=True)
    boxes = [{"frame": frame, "box": box} for frame, box in sightings]
    return {"key_frame": track.key_frame, **lesion, "boxes": boxes}
