"""Findings drawn on a scan. Pictures are RGB."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import NOTICE, Prediction
from mmbus.io.images import to_rgb

COLOURS = {"benign": (70, 215, 110), "malignant": (255, 85, 85), UNDIAGNOSED: (255, 205, 60)}
WIDTHS = 480, 1280
_PLAIN, _WHITE, _GREY = COLOURS[UNDIAGNOSED], (235, 235, 235), (160, 160, 160)
_CALLIPER, _DOT_GAP = (110, 220, 255), 9
_FONT, _BAR = cv2.FONT_HERSHEY_SIMPLEX, 28


def draw_result(scan: np.ndarray, found: Prediction, heat: np.ndarray | None = None) -> np.ndarray:
    """Return the overlay that ``predict`` writes. ``heat`` runs from 0 to 1."""
    width = int(np.clip(scan.shape[1], *WIDTHS))
    picture = panel(scan, verdict(found).capitalize(), found, width, heat)
    return np.vstack([picture, _bar(NOTICE, width, _GREY, 0.42)])


def verdict(found: Prediction) -> str:
    p = found.probability
    if p is None:
        return found.label
    threshold = 0.5 if found.threshold is None else found.threshold
    return f"{found.label}, p {p:.2f} (malignant from {threshold:.2f})"


def panel(
    scan: np.ndarray,
    title: str,
    found: Prediction,
    width: int,
    heat: np.ndarray | None = None,
    captions: bool = True,
) -> np.ndarray:
    """Draw the mask's outline, or else the boxes, under a title."""
    size = width, int(np.clip(round(scan.shape[0] * width / scan.shape[1]), 1, 4 * width))
    smoothing = cv2.INTER_AREA if width < scan.shape[1] else cv2.INTER_CUBIC
    picture = to_rgb(cv2.resize(scan, size, interpolation=smoothing))
    if heat is not None:
        heat = cv2.resize(heat, size)
        glow = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
        picture = (picture + 0.7 * heat[..., None] * (1.0 * glow - picture)).astype(np.uint8)
    scale = np.tile(np.divide(size, scan.shape[1::-1]), 2)
    boxes = [(each, (scale * each.box).round().astype(int).tolist()) for each in found.findings]
    if (mask := found.read_mask()) is not None:
        outline(picture, mask, found.label, 2, boxes)
    for lesion, box in boxes:
        if mask is None or not _has_pixels(mask, lesion.box):
            cv2.rectangle(picture, box[:2], box[2:], COLOURS.get(lesion.label, _PLAIN), 2)
    for lesion in found.findings:
        for line in lesion.callipers or []:
            _calliper(picture, (scale * line).reshape(2, 2))
    for number, (lesion, (x1, y1, _, y2)) in (
        reversed(list(enumerate(boxes, 1))) if captions else []
    ):
        text = f"{number}: {_caption(lesion)}" if len(boxes) > 1 else _caption(lesion)
        # Every second caption goes below, so that those of neighbours stay legible.
        y = y1 - 8 if number % 2 and y1 > 24 else min(y2 + 18, size[1] - 6)
        _write(picture, text, x1, y, COLOURS.get(lesion.label, _PLAIN), 0.5)
    return np.vstack([_bar(title, width, _WHITE, 0.55), picture])


def outline(
    picture: np.ndarray,
    mask: np.ndarray,
    label: str,
    thickness: int,
    boxes: Sequence[tuple[Lesion, list[int]]] = (),
) -> None:
    """Outline each piece of a mask in the colour of the nearest box's lesion, or of ``label``."""
    filled = cv2.resize(mask.astype(np.uint8) * 255, picture.shape[1::-1]) > 127
    for line in cv2.findContours(filled.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners = np.concatenate([line[:, 0].min(0), line[:, 0].max(0)])
        gaps = [(np.abs(corners - box).sum(), lesion.label) for lesion, box in boxes]
        colour = COLOURS.get(min(gaps)[1] if gaps else label, _PLAIN)
        cv2.polylines(picture, [line], True, colour, thickness, cv2.LINE_AA)


def _has_pixels(mask: np.ndarray, box: Sequence[float]) -> bool:
    """A detector may leave a finding's mask empty, and the finding must still be seen."""
    x1, y1, x2, y2 = (max(round(side), 0) for side in box)
    return bool(mask[y1:y2, x1:x2].any())


def axes_text(lesion: Lesion, times: str) -> str:
    """Return its long and short axis, in millimetres if those are known."""
    if lesion.diameter_mm and lesion.short_axis_mm:
        return f"{lesion.diameter_mm:.1f} {times} {lesion.short_axis_mm:.1f} mm"
    if lesion.diameter_px and lesion.short_axis_px:
        return f"{lesion.diameter_px:.0f} {times} {lesion.short_axis_px:.0f} px"
    return ""


def _calliper(picture: np.ndarray, ends: np.ndarray) -> None:
    """Draw a dotted line between two crosses, as a scanner does."""
    count = int(np.linalg.norm(ends[1] - ends[0]) / _DOT_GAP) + 2
    dots = np.linspace(ends[0], ends[1], count).astype(int).tolist()
    for dot in dots[1:-1]:
        cv2.circle(picture, dot, 1, _CALLIPER, cv2.FILLED)
    for end in dots[0], dots[-1]:
        cv2.drawMarker(picture, end, (0, 0, 0), cv2.MARKER_CROSS, 11, 3)
        cv2.drawMarker(picture, end, _CALLIPER, cv2.MARKER_CROSS, 11, 1)


def _caption(lesion: Lesion) -> str:
    p = lesion.p_malignant
    text = f"{lesion.label} {lesion.score:.2f}" if p is None else f"{lesion.label}, p {p:.2f}"
    axes = axes_text(lesion, "x")
    return f"{text}, {axes}" if axes else text


def _bar(text: str, width: int, colour: tuple[int, ...], size: float) -> np.ndarray:
    bar = np.zeros((_BAR, width, 3), np.uint8)
    _write(bar, text, 6, 19, colour, size)
    return bar


def _write(
    picture: np.ndarray, text: str, x: int, y: int, colour: tuple[int, ...], size: float
) -> None:
    (width, height), below = cv2.getTextSize(text, _FONT, size, 1)
    x = max(2, min(x, picture.shape[1] - width - 4))
    cv2.rectangle(picture, (x - 2, y - height - 1), (x + width + 2, y + below), (0, 0, 0), -1)
    cv2.putText(picture, text, (x, y), _FONT, size, colour, 1, cv2.LINE_AA)
