import numpy as np
import pytest
from scipy.special import expit, logit
from support import square

from mmbus.data.areas.area import Area
from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.evaluation.bootstrap import plain
from mmbus.evaluation.diagnosis import Diagnosis
from mmbus.findings.combining import combine
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence, average
from mmbus.io.spacing import Region


def odds(mask):
    return np.where(mask, 9, -9).astype(np.float32)


def test_a_benign_and_a_malignant_box_on_one_spot_are_one_lesion():
    boxes = [
        Lesion([10, 10, 50, 30], 0.45, "benign"),
        Lesion([10, 10, 54, 30], 0.15, "malignant"),
        Lesion([20, 12, 30, 20], 0.1, "benign"),
        Lesion([70, 70, 90, 90], 0.3, "malignant"),
    ]
    found = decide(Evidence(boxes))
    (lesion,) = found.lesions
    assert (lesion.score, lesion.p_malignant) == pytest.approx((0.6, 0.25))
    assert lesion.box == pytest.approx([10, 10, 51, 30]) and lesion.diameter_px == 41
    assert (found.label, found.candidates) == ("benign", boxes)


@pytest.mark.parametrize(
    "evidence",
    [
        Evidence([]),
        Evidence([Lesion([1, 1, 9, 9], 0.2, "benign")]),
        Evidence(None, odds(square(20, 0, 0, 0, 0)), np.zeros((1, 1), np.float32)),
        Evidence(None, odds(square(20, 2, 2, 9, 9)), np.zeros((1, 1), np.float32), presence=0.1),
    ],
)
def test_no_lesion_is_not_benign(evidence):
    found = decide(evidence, 0.4)
    assert (found.label, found.lesions, found.p_malignant) == ("no lesion found", [], None)
    assert found.mask is None or not found.mask.any()


def test_a_missed_lesion_is_ranked_by_its_likeliest_place_and_is_still_a_wrong_call():
    maps = odds(square(20, 2, 2, 9, 9)), np.full((1, 1), 2, np.float32)
    missed, found = (decide(Evidence(None, *maps, presence), 0.5) for presence in (0.1, 0.9))
    assert (missed.p_if_missed, found.p_if_missed) == (pytest.approx(expit(2)), None)
    task = Diagnosis(["benign", "malignant"], [0.3, None], 0.5, [None, missed.p_if_missed])
    assert plain(task).items() >= {"ungated_auc": 1, "auc": 0, "accuracy": 0.5}.items()


@pytest.mark.parametrize("score", [0.1, 0.4, 0.6, 0.9])
def test_a_scan_has_a_finding_when_its_lesion_score_reaches_a_half(score):
    boxes = [Lesion([1, 1, 9, 9], score / 2, label) for label in ("benign", "malignant")]
    for evidence in Evidence(boxes), Evidence(None, odds(square(20, 2, 2, 9, 9)), None, score):
        found = decide(evidence)
        assert found.lesion_score == pytest.approx(score, abs=1e-3)
        assert found.is_marked == (score >= 0.5)
    assert decide(Evidence([])).lesion_score == 0


def test_each_lesion_has_its_own_diagnosis_and_the_spacing_of_its_region():
    mask = square(100, 5, 10, 36, 11) | square(100, 60, 60, 70, 70)
    malignancy = np.float32([[-2, -2, 3, 3]])
    in_pixels = decide(Evidence(None, odds(mask), malignancy), 0.5)
    regions = [Region((0, 0, 50, 50), (0.2, 0.2))]
    found = combine([(Area.whole(mask.shape), in_pixels)], mask.shape, regions)
    line, block = sorted(found.lesions, key=lambda lesion: lesion.box)
    assert (line.label, block.label, found.p_malignant) == (
        "benign",
        "malignant",
        block.p_malignant,
    )
    assert line.p_malignant == pytest.approx(expit(-2)) and np.array_equal(found.mask, mask)
    assert (line.diameter_px, line.area_px, line.diameter_mm, line.area_mm2) == (31, 31, 6.2, 1.24)
    assert (block.box, block.area_px, block.diameter_mm) == ([60, 60, 70, 70], 100, None)


def test_an_ensemble_averages_boxes_or_maps_but_not_both():
    first, second = (
        Evidence([Lesion([0, 0, x, 10], s, "benign")]) for x, s in ((10, 0.9), (14, 0.3))
    )
    (fused,) = average([first, second]).detections
    assert [*fused.box, fused.score] == pytest.approx([0, 0, 11, 10, 0.6])
    marked = Evidence(None, odds(square(20, 2, 2, 9, 9)), np.ones((1, 1), np.float32))
    unsure = Evidence(None, np.full((20, 20), -1, np.float32))
    assert decide(average([marked, unsure])).p_malignant == pytest.approx(expit(1))
    with pytest.raises(MmbusError, match="not both"):
        average([first, marked])


def test_the_temperature_undoes_overconfidence():
    p = np.random.uniform(0.05, 0.95, 4000)
    labels = np.where(np.random.rand(4000) < p, "malignant", "benign")
    assert Diagnosis(labels, expit(2 * logit(p))).temperature() == pytest.approx(2, rel=0.1)
