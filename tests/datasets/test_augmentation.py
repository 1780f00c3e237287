import numpy as np
import pytest
from support import square

from mmbus.datasets import (
    CutColumns,
    GreySquare,
    RandomCloseUp,
    RandomMarks,
    RandomScanner,
    RandomView,
)

MASK = square(96, 50, 20, 74, 36)


def sample(mask=MASK):
    return {"img": np.where(mask, 250, 90).astype(np.uint8), "gt_seg_map": mask.astype(np.uint8)}


def test_a_view_moves_the_mask_with_the_scan_and_keeps_the_lesion():
    for _ in range(100):
        view = RandomView(64)(sample())
        bright, mask = view["img"] > 170, view["gt_seg_map"] > 0
        assert mask.shape == (64, 64) and mask.sum() > 30
        assert (bright ^ mask).sum() < 0.1 * mask.sum()


@pytest.mark.parametrize("mask", [MASK, square(96, 0, 80, 10, 96), MASK & False])
def test_a_close_up_is_smaller_and_keeps_the_whole_lesion(mask):
    for _ in range(20):
        view = RandomCloseUp(prob=1)(sample(mask))
        assert 32 <= len(view["img"]) < 96 and view["gt_seg_map"].sum() == mask.sum()
        assert np.array_equal(view["img"] == 250, view["gt_seg_map"])


def test_a_cut_takes_all_of_a_lesion_or_none_of_it():
    cuts = [CutColumns(prob=1)(sample()) for _ in range(100)]
    assert {cut["gt_seg_map"].sum() for cut in cuts} == {0, MASK.sum()}
    assert all(np.array_equal(cut["img"] == 250, cut["gt_seg_map"]) for cut in cuts)


@pytest.mark.parametrize("mask", [MASK, MASK & False])
@pytest.mark.parametrize("transform", [RandomMarks(1), RandomScanner(1, 1, 1)])
def test_marks_and_scanners_change_only_a_copy_of_the_scan(transform, mask):
    for _ in range(20):
        given = sample(mask)
        changed = transform(dict(given))
        assert changed["img"].dtype == np.uint8 and (changed["img"] != given["img"]).any()
        assert np.array_equal(given["img"], sample(mask)["img"])
        assert np.array_equal(changed["gt_seg_map"], mask)


def test_the_square_does_not_shift_the_mask():
    given = sample() | {"img": np.dstack([sample()["img"]] * 3)}
    assert np.array_equal(GreySquare(48)(given)["gt_seg_map"], square(48, 25, 10, 37, 18))
