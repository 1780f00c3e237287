import numpy as np
import pytest
from screen_designs import DESIGNS
from stand_in import tissue, use_stand_in

import mmbus
from mmbus.io.images import to_rgb

BOX = (120, 60, 180, 100)


@pytest.fixture
def predict(monkeypatch):
    use_stand_in(monkeypatch)
    return mmbus.load()


def on_screen(design):
    return DESIGNS[design](to_rgb(tissue(300, 400, BOX)), to_rgb(tissue(300, 400, seed=1)))


@pytest.mark.parametrize("design", ["black", "white_margin", "dual_touching"])
def test_a_screen_gives_the_bare_scans_findings_in_its_own_pixels(design, predict):
    screen, views = on_screen(design)
    bare, found = predict(tissue(300, 400, BOX), pixel_mm=0.1), predict(screen, pixel_mm=0.1)
    assert found.areas == views
    assert (found.label, found.p_malignant) == ("malignant", bare.p_malignant)
    (lesion,) = found.lesions
    assert lesion.box == lesion.mask.box == found.candidates[0].box == views[0].to_picture(BOX)
    assert (lesion.depth_mm, lesion.area_mm2) == (6, 24)
    assert found.mask.shape == screen.shape[:2] and found.mask.sum() == bare.mask.sum()
    assert np.array_equal(found.mask[views[0].window], bare.mask)


def test_a_dual_view_has_its_more_suspicious_views_result(predict):
    small = (50, 50, 90, 70)
    found = predict(np.hstack([tissue(300, 400, small, seed=1), tissue(300, 400, BOX)]))
    assert {each.label: each.box for each in found.lesions} == {
        "benign": list(small),
        "malignant": [520, 60, 580, 100],
    }
    assert found.label == "malignant"


def test_a_lesion_across_tiles_is_one_finding(predict):
    long, small = (200, 40, 520, 80), (800, 50, 830, 70)
    found = predict(tissue(160, 1000, long, small))
    assert len(found.areas) > 4
    assert sorted(lesion.box for lesion in found.lesions) == [list(long), list(small)]
    assert sorted(lesion.area_px for lesion in found.lesions) == [30 * 20, 320 * 40]


def test_a_users_boxes_are_in_the_screens_pixels(predict):
    screen, (view,) = on_screen("black")
    inside, on_edge = view.to_picture(BOX), view.to_picture((380, 10, 420, 40))
    on_thumbnail = [1700, 160, 1750, 200]
    boxes = [on_thumbnail, inside, on_edge, inside]
    assert [lesion.box for lesion in predict(screen, box=boxes).lesions] == boxes
    assert predict(screen, box=inside).areas == [view]
