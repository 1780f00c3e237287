import numpy as np
import pytest
from support import square

from mmbus.findings.decoding import decide, decide_boxed
from mmbus.findings.evidence import Evidence
from mmbus.findings.looks import Looks

LOOKS = Looks(sizes=[112, 56], close_up_size=56, quick_size=56, box_sizes=[56, 56])


def brightness(view, planes):
    """A network for which bright pixels are lesion, and the more malignant the brighter."""
    values = view.astype(np.float32)
    return (values - 100) / 10, values / 100, 2.0


def in_the_box(view, planes):
    return 10 * planes[0], np.ones((4, 4), np.float32), -9.0


def evidence(logits, presence):
    return Evidence(None, logits.astype(np.float32), np.zeros((1, 1), np.float32), presence, True)


@pytest.mark.parametrize("quick", [False, True])
def test_mirrored_and_close_looks_land_on_the_lesion(quick):
    scan = 200 * square(224, 20, 40, 60, 100).astype(np.uint8)
    (lesion,) = decide(LOOKS.examine(brightness, scan, (448, 672), quick=quick)).lesions
    assert lesion.box == pytest.approx([60, 80, 180, 200], abs=3)
    assert lesion.score == pytest.approx(1 / (1 + np.exp(-2)))


@pytest.mark.parametrize("box", [[30, 40, 130, 90], [130, 40, 190, 90], [580, 360, 600, 400]])
def test_a_box_gives_its_own_lesion_where_the_model_sees_none(box):
    scan = np.zeros((224, 224), np.uint8)
    found = decide_boxed(LOOKS.examine(in_the_box, scan, (400, 600), box))
    (lesion,) = found.lesions
    assert lesion.box == pytest.approx(box, abs=3)
    assert found.label == "malignant" and found.mask.sum() == lesion.area_px


@pytest.mark.parametrize("peak", [9.0, 0.3, -3.0])
def test_a_finding_does_not_depend_on_how_sure_its_mask_is(peak):
    logits = np.where(square(64, 10, 10, 30, 30), peak, -9.0)
    assert [lesion.box for lesion in decide(evidence(logits, 0.51)).lesions] == [[10, 10, 30, 30]]
    missed = decide(evidence(logits, 0.49))
    assert (missed.lesions, missed.mask.any(), missed.lesion_score) == ([], False, 0.49)


def test_a_small_sure_lesion_counts_beside_a_large_one():
    logits = np.where(square(128, 0, 0, 90, 90), 5.0, -9.0)
    logits[100:110, 100:110], logits[120:122, 10:12] = 4, 0.5
    boxes = [lesion.box for lesion in decide(evidence(logits, 0.9)).lesions]
    assert boxes == [[0, 0, 90, 90], [100, 100, 110, 110]]


def test_a_blurred_edge_gives_further_guesses_at_lower_scores():
    distance = np.hypot(*(np.indices((100, 100)) - 49.5))
    guesses = decide(evidence((20 - distance) / 3, 0.9)).candidates[::2]
    assert [guess.box[2] - guess.box[0] for guess in guesses] == [40, 52, 28, 22]
    assert guesses[1].score == pytest.approx(guesses[0].score / 10)
