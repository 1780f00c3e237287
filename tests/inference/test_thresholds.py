import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mmbus
from mmbus.cli.main import main
from mmbus.data.lesions import Lesion
from mmbus.errors import MmbusError
from mmbus.findings.decoding import decide
from mmbus.findings.evidence import Evidence
from mmbus.findings.serialiser import ScanInfo, read_entry, write_entry
from mmbus.io.masks import read_mask


def faint_map():
    logits = np.full((40, 40), -8, np.float32)
    logits[10:20, 10:30] = 8
    return Evidence(None, logits, np.ones((1, 1), np.float32), 0.3, presence_decides=True)


@pytest.mark.parametrize(
    "evidence", [faint_map(), Evidence([Lesion([1, 1, 9, 9], 0.3, "malignant")])]
)
@pytest.mark.parametrize(("min_score", "result"), [(0.2, "malignant"), (0.5, "no lesion found")])
def test_a_stored_prediction_keeps_what_counts_as_a_lesion(evidence, min_score, result, tmp_path):
    found = decide(evidence, min_score=min_score)
    entry = write_entry(ScanInfo(source="a.png"), found, tmp_path, "a")
    _, stored = read_entry(json.loads(json.dumps(entry)), tmp_path)
    for each in found, stored:
        assert (each.label, len(each.findings)) == (result, int(min_score < 0.3))
        assert not each.has_mask or each.read_mask().sum() == 200 * len(each.findings)


@pytest.mark.parametrize("wrong", [{"threshold": 50}, {"min_score": -1}, {"threshold": np.nan}])
def test_thresholds_are_from_0_to_1(wrong):
    with pytest.raises(MmbusError, match="must be from 0 to 1"):
        mmbus.load(**wrong)


def predicted(out, *flags):
    fold = "--fold", "1"
    main(["predict", "data", *fold, "--model", "exports/lesionnet", "--out", out, *flags])
    main(["score", "data", out, *fold, "--out", out])
    images = json.loads(Path(out, "predictions.json").read_text())["images"]
    return images, pd.read_csv(f"{out}/cases.csv")


def test_the_flags_reach_the_masks_the_gallery_and_the_scores(stored):
    images, cases = predicted("out", "--min-score", "0.001", "--threshold", "0")
    faint = [image for image in images if image["lesion_score"] < 0.5]
    assert faint and {image["result"] for image in images} == {"malignant"}
    assert all(read_mask(stored / "out" / image["mask"]).any() for image in faint)
    assert cases["marked"].all() and set(cases["called"]) == {"malignant"}
    assert "a score of 0.001" in (stored / "out/gallery.html").read_text("utf-8")

    scan = stored / "data/images" / f"{faint[0]['id']}.png"
    assert mmbus.load("exports/lesionnet")(scan).label == "no lesion found"
    assert mmbus.load("exports/lesionnet", threshold=1, min_score=0.001)(scan).label == "benign"
