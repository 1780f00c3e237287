from types import SimpleNamespace

import pytest

from mmbus.errors import MmbusError
from mmbus.evaluation.coco_ids import by_scan

NUMBERS = ["benign/001.png", "benign/3.png", "malignant/2.png", "malignant/40.png"]
WORDS = ["benign/a.png", "benign/b.png", "malignant/c.png"]


def matched(sources, results, image_ids=None):
    records = [SimpleNamespace(id=f"scan_{n}", source=source) for n, source in enumerate(sources)]
    results = [each if isinstance(each, dict) else {"image_id": each} for each in results]
    return [record and record.source for _, record, _ in by_scan(results, records, image_ids)]


def test_the_file_name_decides():
    results = [{"image_id": 2, "file_name": "2.png"}, {"image_id": 1, "file_name": "001.jpg"}]
    assert matched(NUMBERS, results) == ["malignant/2.png", "benign/001.png"]


def test_numbers_that_can_mean_only_one_thing_are_taken_so():
    assert matched(WORDS, [3, 1, "b"]) == ["malignant/c.png", "benign/a.png", "benign/b.png"]
    assert matched(NUMBERS, [1, 2, 40]) == ["benign/001.png", "malignant/2.png", "malignant/40.png"]
    assert matched(NUMBERS, [2, 40, 77]) == ["malignant/2.png", "malignant/40.png", None]
    assert matched(["benign/1.png", "benign/2.png"], [2, 1]) == ["benign/2.png", "benign/1.png"]


def test_numbers_that_could_mean_either_need_the_flag():
    with pytest.raises(MmbusError, match=r"image_id 2 is benign/3.*malignant/2.*--image-ids"):
        matched(NUMBERS, [1, 2, 3])
    assert matched(NUMBERS, [2, 3], "coco") == ["benign/3.png", "malignant/2.png"]
    assert matched(NUMBERS, [2, 3], "names") == ["malignant/2.png", "benign/3.png"]


def test_a_name_in_two_folders_matches_neither():
    sources = ["benign/1.png", "malignant/1.png"]
    with pytest.raises(MmbusError, match="--image-ids"):
        matched(sources, [1])
    assert matched(sources, [1], "names") == [None]
