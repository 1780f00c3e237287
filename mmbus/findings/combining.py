"""From the predictions of a picture's areas to one in its own pixels, to test and to predict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mmbus.data.areas.area import Area, best_area
from mmbus.data.lesion_masks import LesionMask, union
from mmbus.data.lesions import Lesion
from mmbus.findings.boxes import cover, iou
from mmbus.findings.measuring import measured
from mmbus.findings.predictions import Prediction
from mmbus.io.spacing import Region

SAME_LESION = 0.2  # the share of the smaller box that two tiles' findings have in common
SAME_CANDIDATE = 0.5  # IoU


def combine(
    parts: Sequence[tuple[Area, Prediction]],
    shape: Sequence[int],
    regions: Sequence[Region] = (),
    pixel_aspect: float = 1.0,
    keep_apart: bool = False,
) -> Prediction:
    """Place each area's prediction in a picture of this (H, W), and measure it in ``regions``.

    What two tiles found at one place becomes one lesion, unless the parts are to ``keep_apart``.
    """
    areas, first = [area for area, _ in parts], parts[0][1]
    lesions = [[_placed(each, area) for each in part.lesions or []] for area, part in parts]
    candidates = [[_placed(each, area) for each in part.candidates or []] for area, part in parts]
    if keep_apart:
        findings = [lesion for own in lesions for lesion in own]
    else:
        findings = sorted(_joined(lesions), key=lambda lesion: -lesion.score)
    findings = [
        measured(lesion, regions, best_area(areas, lesion.box).y1, pixel_aspect)
        for lesion in findings
    ]
    masks = [LesionMask(part.mask, area[:2]) for area, part in parts if part.mask is not None]
    likeliest = max((part for _, part in parts), key=lambda part: part.lesion_score or 0)
    return replace(
        first,
        lesions=None if first.lesions is None else findings,
        candidates=None if first.candidates is None else _without_repeats(candidates),
        mask=union(masks, shape) if masks else None,
        p_malignant=_highest(part.p_malignant for _, part in parts),
        p_if_missed=None if findings else likeliest.p_if_missed,
        lesion_score=likeliest.lesion_score,
    )


def _placed(lesion: Lesion, area: Area) -> Lesion:
    mask = lesion.mask and lesion.mask.moved(area.x1, area.y1)
    return replace(lesion, box=area.to_picture(lesion.box), mask=mask)


def _joined(per_area: list[list[Lesion]]) -> list[Lesion]:
    joined: list[Lesion] = []
    for own in per_area:
        from_earlier_areas = len(joined)
        for lesion in own:
            shares = cover([lesion.box], [each.box for each in joined[:from_earlier_areas]])[0]
            if shares.max(initial=0) > SAME_LESION:
                joined[shares.argmax()] = _as_one(joined[shares.argmax()], lesion)
            else:
                joined.append(lesion)
    return joined


def _as_one(first: Lesion, second: Lesion) -> Lesion:
    """It has the extent of both, and the more suspicious diagnosis."""
    worse = max(first, second, key=lambda lesion: lesion.p_malignant or 0)
    corners = np.reshape([first.box, second.box], (4, 2))
    box = [*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()]
    mask = None
    if masks := [each.mask for each in (first, second) if each.mask]:
        reach = Area.around(each.box for each in masks)
        mask = LesionMask.cropped(union(masks, (reach.y2, reach.x2)))
    return replace(worse, box=box, score=max(first.score, second.score), mask=mask)


def _without_repeats(per_area: list[list[Lesion]]) -> list[Lesion]:
    """Leave out a candidate if another area has a better one of its class at its place."""
    candidates = [each for own in per_area for each in own]
    areas = np.array([number for number, own in enumerate(per_area) for _ in own])
    labels = np.array([each.label for each in candidates])
    ranks = np.argsort(np.argsort([-each.score for each in candidates], kind="stable"))
    boxes = [each.box for each in candidates]
    rivals = (iou(boxes, boxes) > SAME_CANDIDATE) & (areas[:, None] != areas)
    is_beaten = (rivals & (labels[:, None] == labels) & (ranks < ranks[:, None])).any(axis=1)
    return [each for each, beaten in zip(candidates, is_beaten, strict=True) if not beaten]


def _highest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
