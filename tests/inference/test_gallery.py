import numpy as np
import pytest

from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.inference.results import Result
from mmbus.report.drawing import verdict


def result(source="a.png"):
    return Result(
        lesions=[Lesion([2, 2, 20, 20], 0.9, "malignant", 0.25, diameter_px=18)],
        threshold=0.21,
        source=str(source),
        scan=np.zeros((40, 40), np.uint8),
        about={"models": ["mine"]},
    )


def test_a_probability_is_shown_with_its_threshold(tmp_path):
    result().save(tmp_path)
    assert "malignant, p 0.25 (malignant from 0.21)" in (tmp_path / "gallery.html").read_text(
        "utf-8"
    )
    assert verdict(result()) == "malignant, p 0.25 (malignant from 0.21)"


def test_saving_replaces_neither_an_edited_file_nor_the_scan(tmp_path):
    result().save(tmp_path)
    (tmp_path / "findings.csv").write_text("with my notes")
    with pytest.raises(MmbusError, match=r"changed after mmbus wrote them: findings\.csv"):
        result().save(tmp_path, overwrite=True)
    with pytest.raises(MmbusError, match="the scan itself"):
        result(tmp_path / "a.png").save(tmp_path / "a.png", overwrite=True)
