"""Made-up scanner screens around a scan, to test the finding of its area.

A design takes an RGB scan and a second one, for thumbnails and for the other half of a dual view.
It returns the screen, and the areas of its views with the first scan's first.
"""

from collections.abc import Callable

import cv2
import numpy as np

from mmbus.data.areas.area import Area

Screen = tuple[np.ndarray, list[Area]]
SETTINGS = ("L12-5  38Hz", "Gain 54", "DR 65", "Depth 4.0cm", "MI 0.9 TIS 0.2", "Map C", "SRI 3")


def black(scan: np.ndarray, other: np.ndarray) -> Screen:
    """1920 × 1080, with a title bar, settings, a grey bar, a ruler and thumbnails."""
    screen = _console(1920, 1080, 0)
    view = _paste(screen, scan, 420, 170)
    _grey_bar(screen, view.x1 - 60, view.y1)
    _ruler(screen, view)
    for row in range(4):
        _paste(screen, cv2.resize(other, (200, 150)), 1690, 150 + 170 * row)
    return screen, [view]


def grey(scan: np.ndarray, other: np.ndarray) -> Screen:
    """A grey console, with a large scan and a strip of thumbnails below it."""
    screen = _console(1600, 1200, 58)
    view = _paste(screen, _fitted(scan, 1100, 800), 300, 130)
    _grey_bar(screen, view.x2 + 30, view.y1)
    for column in range(7):
        _paste(screen, cv2.resize(other, (180, 135)), 200 + 186 * column, 1010)
    return screen, [view]


def white_margin(scan: np.ndarray, other: np.ndarray) -> Screen:
    screen = np.full((scan.shape[0] + 160, scan.shape[1] + 240, 3), 255, np.uint8)
    _write(screen, "Figure 2. Left breast", 120, len(screen) - 30, shade=0)
    return screen, [_paste(screen, scan, 120, 70)]


def dual(scan: np.ndarray, other: np.ndarray) -> Screen:
    """Two views on a black screen, with a narrow gap."""
    screen = _console(1920, 1080, 0)
    scan = _fitted(scan, 780, 700)
    left = _paste(screen, cv2.resize(other, scan.shape[1::-1]), 260, 180)
    return screen, [_paste(screen, scan, left.x2 + 10, 180), left]


def dual_touching(scan: np.ndarray, other: np.ndarray) -> Screen:
    """Two views with nothing between or around them."""
    height, width = scan.shape[:2]
    screen = np.hstack([scan, cv2.resize(other, (width, height))])
    return screen, [Area(0, 0, width, height), Area(width, 0, 2 * width, height)]


def jpeg(scan: np.ndarray, other: np.ndarray) -> Screen:
    """A small, dark blue screen with a label right below the scan, saved as a JPEG."""
    screen = _console(1024, 768, (8, 12, 30))
    view = _paste(screen, _fitted(scan, 700, 560), 229, 101)
    _ruler(screen, view)
    _write(screen, "RT BREAST 10:00 3 CM FN", view.x1 + 20, view.y2 + 28)
    return _compressed(screen, 80), [view]


def workstation(scan: np.ndarray, other: np.ndarray) -> Screen:
    """A viewer's window: light panels and buttons around a black viewport with corner text."""
    screen = np.full((1050, 1680, 3), 214, np.uint8)
    for number in range(14):
        cv2.rectangle(screen, (20 + 70 * number, 15), (70 + 70 * number, 60), (60, 90, 160), 2)
    for row in range(5):
        _paste(screen, cv2.resize(other, (170, 140)), 20, 100 + 180 * row)
        _write(screen, f"Series {row + 1}", 30, 265 + 180 * row, shade=20)
    screen[80:1020, 220:1660] = 0
    for row, text in enumerate(SETTINGS[:4]):
        _write(screen, text, 230, 110 + 26 * row)
        _write(screen, text, 1470, 920 + 26 * row)
    return screen, [_paste(screen, _fitted(scan, 1000, 760), 440, 150)]


def framed(scan: np.ndarray, other: np.ndarray) -> Screen:
    """A shaded teal console, with a line around the scan and a colour bar close to it."""
    screen = np.zeros((900, 1440, 3), np.uint8)
    screen[:] = np.linspace((0, 70, 90), (0, 15, 25), 900)[:, None]
    view = _paste(screen, _fitted(scan, 860, 640), 260, 110)
    cv2.rectangle(screen, (view.x1 - 3, view.y1 - 3), (view.x2 + 2, view.y2 + 2), (250, 200, 0), 2)
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:, None], 20)
    _paste(screen, np.asarray(cv2.applyColorMap(ramp, cv2.COLORMAP_JET)), view.x2 + 14, view.y1)
    for row, text in enumerate(SETTINGS):
        _write(screen, text, 1220, 140 + 40 * row)
    return screen, [view]


def stacked(scan: np.ndarray, other: np.ndarray) -> Screen:
    """Two views, one above the other."""
    screen = _console(1280, 1280, 20)
    top = _paste(screen, _fitted(other, 820, 540), 280, 110)
    return screen, [_paste(screen, _fitted(scan, 820, 540), 280, top.y2 + 24), top]


def four_views(scan: np.ndarray, other: np.ndarray) -> Screen:
    """Two by two on white, as in a printed report."""
    scan = _fitted(scan, 560, 460)
    height, width = scan.shape[:2]
    screen = np.full((2 * height + 220, 2 * width + 140, 3), 255, np.uint8)
    _write(screen, "Breast ultrasound report", 60, 70, shade=0)
    other = cv2.resize(other, (width, height))
    corners = [(60 + x, 130 + y) for y in (0, height + 16) for x in (width + 16, 0)]
    return screen, [
        _paste(screen, other if number else scan, *corner) for number, corner in enumerate(corners)
    ]


def grabbed(scan: np.ndarray, other: np.ndarray) -> Screen:
    """Through a frame grabber: scaled, with lifted blacks and noise, and saved as a JPEG."""
    screen, (view,) = black(_fitted(scan, 1150, 840), other)
    screen = cv2.resize(screen, (1280, 720), interpolation=cv2.INTER_AREA)
    noise = np.random.default_rng(0).normal(0, 1.5, (720, 1280, 1))
    screen = (16 + screen * (219 / 255) + noise).clip(0, 255).astype(np.uint8)
    return _compressed(screen, 90), [Area(*(round(side * 2 / 3) for side in view))]


Design = Callable[[np.ndarray, np.ndarray], Screen]
DESIGNS: dict[str, Design] = {
    design.__name__: design for design in (black, grey, white_margin, dual, dual_touching, jpeg)
}
# The finder was not tuned on these. One that it is tuned on moves to DESIGNS.
HELD_OUT: dict[str, Design] = {
    design.__name__: design for design in (workstation, framed, stacked, four_views, grabbed)
}


def _console(width: int, height: int, shade: int | tuple[int, int, int]) -> np.ndarray:
    screen = np.full((height, width, 3), shade, np.uint8)
    screen[:70] = (35, 60, 95)
    _write(screen, "GENERAL HOSPITAL    ID 000000    BREAST    01/01/2000 12:00:00", 30, 45)
    for row, text in enumerate(SETTINGS * 2):
        _write(screen, text, 15, 130 + 28 * row)
    return screen


def _paste(screen: np.ndarray, scan: np.ndarray, x: int, y: int) -> Area:
    area = Area(x, y, x + scan.shape[1], y + scan.shape[0])
    screen[area.window] = scan
    return area


def _fitted(scan: np.ndarray, width: int, height: int) -> np.ndarray:
    factor = min(width / scan.shape[1], height / scan.shape[0])
    return cv2.resize(scan, None, fx=factor, fy=factor)


def _write(screen: np.ndarray, text: str, x: int, y: int, shade: int = 230) -> None:
    cv2.putText(screen, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (shade,) * 3, 2, cv2.LINE_AA)


def _grey_bar(screen: np.ndarray, x: int, y: int) -> None:
    screen[y : y + 256, x : x + 24] = np.arange(255, -1, -1)[:, None, None]


def _ruler(screen: np.ndarray, view: Area) -> None:
    for y in range(view.y1, view.y2, 40):
        screen[y : y + 2, view.x2 + 6 : view.x2 + 18] = 220


def _compressed(screen: np.ndarray, quality: int) -> np.ndarray:
    _, data = cv2.imencode(".jpg", screen, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
