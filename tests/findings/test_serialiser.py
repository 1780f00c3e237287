import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mmbus.data.dataset import Dataset
from mmbus.data.lesion_masks import LesionMask
from mmbus.data.lesions import Lesion
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence, average
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import ScanInfo, read_entry, write_entry, write_index

STORED = Path(__file__).parents[1] / "stored/format1"
SHAPE = (40, 60)
SCAN = ScanInfo("a", "scans/ä.png", 3, 60, 40, "5be2")


def block(x1, y1, x2, y2):
    return LesionMask(np.ones((y2 - y1, x2 - x1), bool), (x1, y1))


def outlined(box, score, label="benign"):
    return Lesion(box, score, label, mask=block(*box))


def from_maps():
    logits = np.full(SHAPE, -5, np.float32)
    logits[5:15, 5:20] = logits[20:35, 30:55] = 4
    logits[20:24, 30:33] = -5
    return decide(Evidence(None, logits, np.full((1, 1), 0.3, np.float32), 0.9), 0.4)


def with_attributes():
    lesion = replace(outlined([3, 4, 20, 30], 0.7), attributes={"shape": "oval", "track": 2})
    return decide(Evidence([lesion], mask_shape=SHAPE))


@pytest.mark.parametrize(
    "prediction",
    [
        from_maps(),
        with_attributes(),
        decide(Evidence([Lesion([1.25, 2, 9, 9.5], 1 / 3, "malignant")])),
        Prediction(p_malignant=0.0, threshold=0.2),
        Prediction([], p_if_missed=0.1, candidates=[outlined([1, 1, 4, 4], 0.0)]),
    ],
)
def test_a_prediction_reads_back_as_it_was_written(prediction, tmp_path):
    write_index(tmp_path, {}, images=[write_entry(SCAN, prediction, tmp_path, "a")])
    (entry,) = json.loads((tmp_path / "predictions.json").read_text())["images"]
    scan, read = read_entry(entry, tmp_path)
    assert scan == SCAN
    assert replace(read, mask_reader=None) == replace(prediction, mask=None)
    assert np.array_equal(read.read_mask(), prediction.mask)


@pytest.mark.parametrize("family", ["detector", "lesionnet", "ucapsnet"])
def test_predictions_of_the_first_release_keep_every_value(family, tmp_path):
    folder = STORED / "predictions" / family
    for old in json.loads((folder / "predictions.json").read_text())["images"]:
        new = write_entry(*read_entry(old, folder), tmp_path, old["id"])
        for written, stored in zip(new["lesions"], old["lesions"], strict=True):
            assert {key: written[key] for key in stored} == stored
            assert not any(written[key] for key in written.keys() - stored.keys())
        for key in old.keys() - {"overlay", "heatmap", "lesions"}:
            assert new[key] == old[key]


def test_each_finding_has_its_own_mask():
    found = from_maps()
    first, second = (lesion.mask.in_scan(SHAPE) for lesion in found.lesions)
    assert {first.sum(), second.sum()} == {150, 363}
    assert np.array_equal(first | second, found.mask)


def test_a_reference_is_a_lesion_with_a_mask():
    record = next(each for each in Dataset(STORED / "data").records if each.label == "benign")
    (lesion,) = record.lesions
    assert (lesion.label, lesion.score, lesion.mask.box) == ("benign", 1, lesion.box)


def test_detectors_vote_on_a_mask_by_their_scores():
    boxes = [10, 10, 30, 30], [12, 10, 32, 30], [14, 10, 34, 30]
    members = [Evidence([outlined(box, 0.8)], mask_shape=SHAPE) for box in boxes]
    found = decide(average(members))
    assert found.lesions[0].mask == block(12, 10, 32, 30)
    assert found.lesions[0].area_px == found.mask.sum() == 400
    assert not decide(Evidence([], mask_shape=SHAPE)).mask.any()
