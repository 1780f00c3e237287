"""Read one case, and hold its image, label and masks against each other."""

from dataclasses import replace

import numpy as np

from mmbus.data.labels import UNDIAGNOSED, scan_label
from mmbus.data.lesions import lesion_box, split_lesions
from mmbus.errors import MmbusError
from mmbus.io.scans import Scan, read_frames
from mmbus.prepare.audit import Fault, Kind, Problem
from mmbus.prepare.cases import Case, Outline, Shape


def read_case(case: Case) -> tuple[Scan, list[Outline], list[Problem]]:
    """Return the scan, its lesions with box and label, and any remarks. Or raise a ``Fault``."""
    scan, outlines = _read(case)
    filled = [outline for outline in outlines if outline.box]
    if case.label == "normal":
        if filled:
            raise Fault(Kind.MARKED_NORMAL, filled[0].name)
        return scan, [], []
    if not outlines:
        raise Fault(Kind.NO_MASK)
    if not filled:
        raise Fault(Kind.EMPTY_MASK, outlines[0].name)

    remarks = _remarks(case, outlines)
    shape = scan.pixels.shape[0], scan.pixels.shape[1]
    lesions = []
    for outline in _labelled(case, filled):
        pieces = [] if outline.whole or outline.mask is None else split_lesions(outline.mask)
        if len(pieces) > 1:
            remarks.append(Problem(Kind.SEVERAL, case.source, f"{len(pieces)} in {outline.name}"))
            lesions += [_boxed(replace(outline, mask=piece), shape) for piece in pieces]
        else:
            lesions.append(outline)
    return scan, lesions, remarks


def _labelled(case: Case, outlines: list[Outline]) -> list[Outline]:
    """Give the scan's label to the outlines that lack one. The worst must be the scan's."""
    if all(outline.label in (None, UNDIAGNOSED) for outline in outlines):
        return [replace(outline, label=case.label) for outline in outlines]
    labels = [outline.label or case.label for outline in outlines]
    worst = scan_label(labels)
    if worst != case.label:
        detail = f"labelled {case.label}, but drawn as {worst} in {outlines[0].name}"
        raise Fault(Kind.OTHER_CLASS, detail)
    return [replace(each, label=label) for each, label in zip(outlines, labels, strict=True)]


def _remarks(case: Case, outlines: list[Outline]) -> list[Problem]:
    """Note the empty masks, a missing diagnosis, and what was done to read each mask."""
    remarks = [Problem(Kind.SPARE_MASK, case.source, o.name) for o in outlines if not o.box]
    if case.label == UNDIAGNOSED:
        remarks.append(Problem(Kind.NO_DIAGNOSIS, case.source))
    how_read = [(kind, each.name) for each in outlines if each.box for kind in each.remarks]
    return remarks + [Problem(kind, case.source, name) for kind, name in dict.fromkeys(how_read)]


def label_as_drawn(case: Case) -> str:
    """Return the label that a case's masks give it. With only empty ones, it is normal."""
    try:
        outlines = _read(case)[1]
    except Fault:
        outlines = []  # it is reported when the case is stored
    if not outlines:
        return UNDIAGNOSED
    return scan_label(outline.label or UNDIAGNOSED for outline in outlines if outline.box)


def _read(case: Case) -> tuple[Scan, list[Outline]]:
    try:
        frames = read_frames(case.image)
        scan = next((each for each in frames if case.frame in (None, each.frame)), None)
        if scan is None:
            raise Fault(Kind.UNREADABLE, f"its frame {case.frame} is blank, or is not there")
        if scan.frame != case.frame:
            raise Fault(Kind.CINE, "a mask does not say which frame it is of")
        shape = scan.pixels.shape[0], scan.pixels.shape[1]
        return scan, [_boxed(each, shape) for draw in case.drawings for each in draw(shape)]
    except MmbusError as error:
        raise Fault(Kind.UNREADABLE, str(error)) from error


def _boxed(outline: Outline, shape: Shape) -> Outline:
    """Give an outline its box within the scan, or none if it is empty."""
    height, width = shape
    if outline.mask is None:
        x1, y1, x2, y2 = np.clip(outline.box or [0] * 4, 0, [width, height] * 2).tolist()
        return replace(outline, box=[x1, y1, x2, y2] if x1 < x2 and y1 < y2 else None)
    if outline.mask.shape != shape:
        drawn = "×".join(map(str, outline.mask.shape[::-1]))
        raise Fault(Kind.SIZE, f"{width}×{height}, but {outline.name} is {drawn}")
    return replace(outline, box=[*lesion_box(outline.mask)] if outline.mask.any() else None)
