"""From the results of a loop's frames to its one result."""

from collections.abc import Iterable

from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.findings.loops import Loop
from mmbus.findings.measuring import measured
from mmbus.findings.tracking import Tracker
from mmbus.inference.results import Result


def follow(frames: Iterable[Result]) -> Loop:
    """Track the lesions through one loop's results, which are taken one at a time."""
    tracker, first = Tracker(), None
    for result in frames:
        first = first or result
        tracker.add(result.frame or 0, _findings(result), are_sure=bool(result.given_boxes))
    if first is None:
        raise MmbusError("A loop needs at least one frame.")
    tracks = tracker.tracks(first.threshold)
    return Loop(first.source, tracker.frame_count, tracks, first.threshold)


def _findings(result: Result) -> list[Lesion]:
    """A classifier does not say where a lesion is, so its one finding is the whole frame."""
    if result.locates or result.probability is None:
        return result.findings
    height, width = result.scan.shape[:2]
    return [measured(Lesion([0, 0, width, height], 1.0, result.label, result.probability), [])]
