import cv2
import numpy as np
import pytest
from screen_designs import DESIGNS
from stand_in import tissue

from mmbus.data.areas.area import Area
from mmbus.data.areas.finder import find_areas
from mmbus.data.phantoms import phantom
from mmbus.io.images import to_rgb
from mmbus.io.spacing import Region

SCAN, OTHER = tissue(400, 520, (200, 100, 300, 160)), tissue(400, 520, seed=1)
ROWS, COLUMNS = np.indices(SCAN.shape)
DIM = np.where(ROWS < 250, SCAN, 30 + COLUMNS // 16 % 2).astype(np.uint8)


def framed(scan, shade=0):
    return np.pad(scan, ((150, 250), (300, 200)), constant_values=shade)


def region(*box):
    return Region(box, (0.1, 0.1))


def with_line(x, top, bottom, thickness):
    return cv2.line(SCAN.copy(), (x, top), (x, bottom), 255, thickness)


TIDY = {
    "plain": SCAN,
    "fading": SCAN * np.clip(1 - ROWS / 150, 0, 1),
    "black below": SCAN * (ROWS < 200),
    "shadow at the side": SCAN * np.clip((300 - COLUMNS) / 60, 0, 1),
    "shadow from the skin down": SCAN * np.clip((abs(COLUMNS - 260) - 40) / 30, 0, 1),
    "hard shadow": SCAN * ((abs(COLUMNS - 260) > 40) | (ROWS < 60)),
    "narrow hard shadow": SCAN * ((abs(COLUMNS - 260) > 15) | (ROWS < 40)),
    "black borders": np.pad(SCAN, ((4, 30), (40, 40))),
    "sector": SCAN * (abs(COLUMNS - 260) < 100 + 0.4 * ROWS),
    "centre line": with_line(260, 0, 400, 1),
    "edge of a Doppler box": with_line(260, 30, 340, 3),
    "Doppler box in the dark": cv2.rectangle(DIM.copy(), (10, 40), (510, 330), 255, 2),
    "flat": np.full((50, 60), 90),
    "tiny": SCAN[:3, :2],
}


@pytest.mark.parametrize("name", TIDY)
def test_a_tidy_scan_stays_whole(name):
    assert find_areas(TIDY[name].astype(np.uint8)) == [Area.whole(TIDY[name].shape)]


@pytest.mark.parametrize("design", DESIGNS)
def test_the_views_of_a_screen_are_found(design):
    screen, views = DESIGNS[design](to_rgb(SCAN), to_rgb(OTHER))
    found = find_areas(screen)
    assert len(found) == len(views)
    assert np.abs(np.subtract(found, sorted(views))).max() <= (20 if design == "jpeg" else 0)


@pytest.mark.parametrize("shade", [0, 12, 110, 255])
def test_a_margin_of_any_shade_is_left_out(shade):
    assert find_areas(framed(SCAN, shade)) == [(300, 150, 820, 550)]


@pytest.mark.parametrize("name", ["fading", "shadow at the side", "shadow from the skin down"])
def test_a_shadow_on_a_screen_costs_no_tissue(name):
    scan = TIDY[name].astype(np.uint8)
    assert find_areas(framed(scan, 60)) == [(300, 150, 820, 550)]
    on_black = framed(scan)
    (area,) = find_areas(on_black)
    assert np.count_nonzero(on_black[area.window] > 2) == np.count_nonzero(scan > 2)


@pytest.mark.parametrize(("gap", "shade"), [(0, 0), (2, 255), (6, 0), (30, 255), (120, 0)])
def test_a_dual_view_of_phantoms_is_split(gap, shade):
    rng = np.random.default_rng(0)
    left, right = (phantom(label, rng)[0][:180, :230] for label in ("benign", "malignant"))
    dual = np.hstack([left, np.full((180, gap), shade, np.uint8), right])
    assert find_areas(dual) == [(0, 0, 230, 180), (230 + gap, 0, 460 + gap, 180)]


def test_the_tiles_of_a_very_wide_scan_cover_it():
    tiles = find_areas(tissue(200, 1000))
    assert tiles == [(x, 0, x + 300, 200) for x in range(0, 701, 140)]


def test_dicom_regions_give_the_area_unless_the_pixels_contradict_them():
    screen, by_pixels = framed(SCAN), [(300, 150, 820, 550)]
    stated, doppler = region(290, 140, 829, 699), region(400, 200, 600, 400)
    assert find_areas(screen, [doppler, stated]) == [(290, 140, 830, 700)]
    for wrong in (doppler, region(0, 0, 1019, 799), region(5, 5, 5, 5), Region.everywhere(1, 1)):
        assert find_areas(screen, [wrong]) == by_pixels
