import numpy as np
import pytest

from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.findings.measuring import measured
from mmbus.io.spacing import Region


def lesion_of(mask):
    own = LesionMask.cropped(mask)
    return Lesion(own.box, 1.0, "benign", mask=own)


def ellipse(long_mm, short_mm, degrees, spacing):
    """An ellipse around the point 20 mm from the left and 18 mm deep."""
    rows, columns = np.indices((round(36 / spacing[1]), round(40 / spacing[0]))) + 0.5
    x, y = columns * spacing[0] - 20, rows * spacing[1] - 18
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.hypot((x * cos + y * sin) / long_mm, (y * cos - x * sin) / short_mm) < 0.5


@pytest.mark.parametrize("spacing", [(0.1, 0.1), (0.08, 0.2), (0.2, 0.08)])
@pytest.mark.parametrize("degrees", [0, 20, 40, 50, 90, 120, 160])
def test_an_ellipse_of_known_size(degrees, spacing):
    found = measured(lesion_of(ellipse(24, 10, degrees, spacing)), [Region.everywhere(*spacing)])
    pixel, angle = max(spacing), np.radians(degrees)
    assert found.diameter_mm == pytest.approx(24, abs=1.5 * pixel)
    assert found.short_axis_mm == pytest.approx(10, abs=1.5 * pixel)
    assert found.area_mm2 == pytest.approx(np.pi * 12 * 5, rel=0.01)
    half_height = np.hypot(12 * np.sin(angle), 5 * np.cos(angle))
    assert found.depth_mm == pytest.approx(18 - half_height, abs=pixel)
    assert found.parallel is (degrees < 45 or degrees > 135)

    long_axis, short_axis = np.diff(np.reshape(found.callipers, (2, 2, 2)) * spacing, axis=1)[:, 0]
    assert np.linalg.norm(long_axis) == pytest.approx(found.diameter_mm, abs=0.02)
    assert np.linalg.norm(short_axis) == pytest.approx(found.short_axis_mm, abs=0.02)
    assert long_axis @ short_axis / 240 == pytest.approx(0, abs=0.001)
    middle = np.reshape(found.callipers[0], (2, 2)).mean(0) * spacing
    assert middle == pytest.approx([20, 18], abs=0.4)


def test_the_short_axis_is_one_line_across_and_not_the_whole_width():
    mask = np.zeros((60, 120), bool)
    mask[30, 5:115] = mask[15:31, 30:40] = mask[30:41, 80:90] = True
    found = measured(lesion_of(mask), [])
    assert (found.diameter_px, found.short_axis_px, found.depth_px) == (110, 16, 15)
    assert found.diameter_mm is found.short_axis_mm is found.depth_mm is None


def test_a_box_is_measured_by_its_sides_and_from_the_skin():
    box = Lesion([10, 50, 40, 70], 1.0, "benign")
    found = measured(box, [Region.everywhere(0.1, 0.2)], skin=30)
    assert (found.diameter_px, found.short_axis_px, found.depth_px) == (30, 20, 20)
    assert (found.diameter_mm, found.short_axis_mm, found.depth_mm) == (4, 3, 4)
    assert found.callipers == [[25, 50, 25, 70], [10, 60, 40, 60]] and not found.parallel
    assert measured(box, []).parallel and not measured(box, [], pixel_aspect=2).parallel


def test_a_single_pixel_and_a_round_lesion_are_not_parallel():
    dot = measured(lesion_of(np.ones((1, 1), bool)), [])
    assert (dot.diameter_px, dot.short_axis_px, dot.parallel) == (1, 1, False)
    assert not measured(lesion_of(ellipse(10, 10, 0, (0.1, 0.1))), []).parallel
