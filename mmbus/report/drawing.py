"""Findings drawn on a scan. Pictures are RGB."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesions import Lesion
from mmbus.findings.predictions import NOTICE, Prediction
from mmbus.io.images import to_rgb

COLOURS = {"benign": (70, 215, 110), "malignant": (255, 85, 85), UNDIAGNOSED: (255, 205, 60)}
WIDTHS = 480, 1280  # the least and the most, of an overlay
_PLAIN, _WHITE, _GREY = COLOURS[UNDIAGNOSED], (235, 235, 235), (160, 160, 160)
_CALLIPER, _DOT_GAP = (110, 220, 255), 9
_FONT, _BAR_HEIGHT = cv2.FONT_HERSHEY_SIMPLEX, 28
Placed = tuple[Lesion, list[int]]  # a lesion, and its box in the picture's pixels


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
    picture = _resized(scan, width)
    if heat is not None:
        picture = _with_heat(picture, heat)
    scale_y, scale_x = np.divide(picture.shape[:2], scan.shape[:2])
    scale = np.array([scale_x, scale_y, scale_x, scale_y])
    boxes = [(each, (scale * each.box).round().astype(int).tolist()) for each in found.findings]
    if (mask := found.read_mask()) is not None:
        outline(picture, mask, found.label, 2, boxes)
    for lesion, box in boxes:
        if mask is None or not _has_pixels(mask, lesion.box):
            cv2.rectangle(picture, box[:2], box[2:], COLOURS.get(lesion.label, _PLAIN), 2)
    for lesion in found.findings:
        for line in lesion.callipers or []:
            _calliper(picture, (scale * line).reshape(2, 2))
    if captions:
        _write_captions(picture, boxes)
    return np.vstack([_bar(title, width, _WHITE, 0.55), picture])


def _resized(scan: np.ndarray, width: int) -> np.ndarray:
    """Return the scan in colour at this width. A very tall one is squashed."""
    scan_height, scan_width = scan.shape[:2]
    height = int(np.clip(round(scan_height * width / scan_width), 1, 4 * width))
    smoothing = cv2.INTER_AREA if width < scan_width else cv2.INTER_CUBIC
    return to_rgb(cv2.resize(scan, (width, height), interpolation=smoothing))


def _with_heat(picture: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Blend in a heat map, which is transparent where it is cold."""
    height, width = picture.shape[:2]
    heat = cv2.resize(heat, (width, height))
    glow_bgr = cv2.applyColorMap((heat * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    glow = glow_bgr[..., ::-1].astype(float)
    opacity = 0.7 * heat[..., None]
    return (picture + opacity * (glow - picture)).astype(np.uint8)


def _write_captions(picture: np.ndarray, boxes: Sequence[Placed]) -> None:
    """The first lesion's caption is written last, so that no other covers it."""
    numbered = list(enumerate(boxes, 1))
    for number, (lesion, (x1, y1, _, y2)) in reversed(numbered):
        text = f"{number}: {_caption(lesion)}" if len(boxes) > 1 else _caption(lesion)
        # Every second caption goes below, so that those of neighbours stay legible.
        goes_above = number % 2 == 1 and y1 > 24
        y = y1 - 8 if goes_above else min(y2 + 18, len(picture) - 6)
        _write(picture, text, x1, y, COLOURS.get(lesion.label, _PLAIN), 0.5)


def outline(
    picture: np.ndarray,
    mask: np.ndarray,
    label: str,
    thickness: int,
    boxes: Sequence[Placed] = (),
) -> None:
    """Outline each piece of a mask in the colour of the nearest box's lesion, or of ``label``."""
    height, width = picture.shape[:2]
    filled = cv2.resize(mask.astype(np.uint8) * 255, (width, height)) > 127
    contours, _ = cv2.findContours(filled.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for contour in contours:
        own_label = _nearest_label(contour[:, 0], boxes) if boxes else label
        colour = COLOURS.get(own_label, _PLAIN)
        cv2.polylines(picture, [contour], True, colour, thickness, cv2.LINE_AA)


def _nearest_label(points: np.ndarray, boxes: Sequence[Placed]) -> str:
    """Return the label of the lesion whose box is most like that of these (P, 2) points."""
    own_box = np.concatenate([points.min(axis=0), points.max(axis=0)])
    _, label = min((np.abs(own_box - box).sum(), lesion.label) for lesion, box in boxes)
    return label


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
    bar = np.zeros((_BAR_HEIGHT, width, 3), np.uint8)
    _write(bar, text, 6, 19, colour, size)
    return bar


def _write(
    picture: np.ndarray, text: str, x: int, y: int, colour: tuple[int, ...], size: float
) -> None:
    (width, height), below = cv2.getTextSize(text, _FONT, size, 1)
    x = max(2, min(x, picture.shape[1] - width - 4))
    cv2.rectangle(picture, (x - 2, y - height - 1), (x + width + 2, y + below), (0, 0, 0), -1)
    cv2.putText(picture, text, (x, y), _FONT, size, colour, 1, cv2.LINE_AA)
