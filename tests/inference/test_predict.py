import csv
import json
import shutil
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from support import dicom_region, figures, predictions, write_dicom

import mmbus
from mmbus.cli.main import main
from mmbus.errors import MmbusError
from mmbus.io.images import read_scan, write_png
from mmbus.io.masks import read_mask


def run(*words):
    main([str(word) for word in words])


def rows(folder):
    with (folder / "findings.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def segmenter(pair):
    return pair[0] / "seg"


@pytest.fixture(scope="module")
def scan(data):
    return read_scan(data.part(1, "test")[0].image)


@pytest.mark.parametrize("family", ["detector", "pair", "lesionnet"])
def test_predict_then_score_gives_the_test_tools_figures(family, request, data, tmp_path):
    model = request.getfixturevalue(family)
    model, tested = (
        (model, request.getfixturevalue("detector_test")) if family == "detector" else model
    )
    fold = 2 if family == "detector" else 1
    run("predict", data.root, "--fold", fold, "--model", model, "--out", tmp_path / "p")
    run("score", data.root, tmp_path / "p", "--fold", fold, "--out", tmp_path / "s")
    assert figures(tmp_path / "s") == pytest.approx(figures(tested), abs=1e-4)


def test_scoring_on_training_scans_is_refused(segmenter, data, tmp_path):
    run("predict", data.root, "--fold", 0, "--model", segmenter, "--out", tmp_path / "p")
    words = "score", data.root, tmp_path / "p", "--fold", 0, "--out", tmp_path / "s"
    with pytest.raises(SystemExit, match=r"(?s)trained on \d+ of these.*--allow-seen"):
        run(*words)
    run(*words, "--allow-seen")
    assert "too high" in (tmp_path / "s/report.html").read_text("utf-8")


def test_a_mixed_folder(exported_pair, scan, tmp_path):
    scans, out = tmp_path / "scans", tmp_path / "out"
    for name in ("a/same.png", "b/SAME.png", "=1+1 <i>.png", "a/same_mask.png", ".hidden.png"):
        write_png(scans / name, scan)
    write_png(scans / "blank.png", scan * 0 + 110)
    region = dicom_region((0, 0, *scan.shape[::-1]), 0.02)
    tags = {"PatientName": "Secret^Name", "PatientID": "secret"}
    write_dicom(scans / "IM1", [scan] * 3, SequenceOfUltrasoundRegions=[region], **tags)
    write_dicom(scans / "chest.dcm", scan, Modality="CT", **tags)
    (scans / "cut.png").write_bytes((scans / "b/SAME.png").read_bytes()[:100])
    (scans / "notes.txt").write_text("text")

    with pytest.raises(
        SystemExit, match=r"(?s)3 of 7 files.*blank.png.*is blank.*chest.dcm.*CT.*cut.png"
    ):
        run("predict", scans, "--model", exported_pair, "--out", out)
    images = predictions(out)
    assert [image["frame"] for image in images] == [None, 0, 1, 2, None, None]
    for key in ("mask", "overlay"):
        assert len({(out / image[key]).resolve(strict=True).name.lower() for image in images}) == 6
    assert read_mask(out / images[0]["mask"]).shape == scan.shape
    plain, calibrated = images[0]["lesions"][0], images[1]["lesions"][0]
    assert plain["diameter_mm"] is None
    assert calibrated["diameter_mm"] == pytest.approx(0.2 * plain["diameter_px"], abs=0.01)
    # The loop's frames are alike, so it has a track, and a row, for each lesion of its first.
    listed = [image for image in images if image["frame"] in (None, 0)]
    assert len(rows(out)) == sum(len(image["lesions"]) or 1 for image in listed)
    assert len(json.loads((out / "predictions.json").read_text())["errors"]) == 3
    for name in ("predictions.json", "findings.csv", "gallery.html"):
        text = (out / name).read_text("utf-8")
        assert "not a medical device" in text and "secret" not in text.lower()
    assert "<i>" not in text and "notes.txt" in text


def test_a_file_name_is_no_formula(exported_pair, scan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_png(tmp_path / "=1+1.png", scan)
    run("predict", "=1+1.png", "--model", exported_pair, "--out", "out")
    assert rows(tmp_path / "out")[0]["source"] == "'=1+1.png"


def test_only_its_own_files_are_replaced_and_only_when_asked(exported_pair, scan, tmp_path):
    write_png(tmp_path / "a.png", scan)
    words = "predict", tmp_path, "--model", exported_pair, "--out", tmp_path
    run(*words)
    with pytest.raises(SystemExit, match="--overwrite"):
        run(*words)
    (tmp_path / "a.png").rename(tmp_path / "b.png")
    run(*words, "--overwrite")
    assert sorted(path.name for path in tmp_path.rglob("*.png")) == ["b.png", "b.png"]
    (tmp_path / "masks/b.png").write_text("corrected")
    with pytest.raises(SystemExit, match=r"changed after mmbus wrote them: masks/b\.png"):
        run(*words, "--overwrite")


def test_memory_does_not_grow_with_the_scans(exported_pair, scan, tmp_path):
    peaks = []
    for count in (5, 10, 150):
        write_dicom(tmp_path / "loop.dcm", [scan] * count)
        tracemalloc.start()
        run(
            "predict",
            tmp_path / "loop.dcm",
            "--model",
            exported_pair,
            "--out",
            tmp_path / f"{count}",
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 40 * scan.nbytes


def test_python_takes_paths_arrays_and_lists(exported_pair, scan, tmp_path):
    predict = mmbus.load(exported_pair)
    write_png(tmp_path / "a.png", scan)
    one = predict(tmp_path / "a.png")
    alike = [scan, np.dstack([scan] * 3), scan.astype(np.uint16) * 257, Image.fromarray(scan)]
    assert one.lesions and [result.lesions for result in predict(alike)] == [one.lesions] * 4
    assert [result.source for result in predict(tmp_path)] == [one.source]
    assert predict(scan, pixel_mm=0.5).lesions[0].area_mm2 == one.lesions[0].area_px / 4
    one.save(tmp_path / "saved")
    assert predictions(tmp_path / "saved")[0]["p_malignant"] == one.p_malignant
    one.save(tmp_path / "plot.png")
    assert np.array_equal(read_scan(tmp_path / "plot.png"), one.plot())
    with pytest.raises(MmbusError, match="exists"):
        one.save(tmp_path / "plot.png")


def test_an_ensemble_lies_between_its_members(pair, scan, tmp_path):
    runs = [pair[0] / "seg", pair[0] / "seg_inner0"]
    first, second = (mmbus.load(each)(scan).mask for each in runs)
    both = mmbus.load(runs)(scan).mask
    assert (first & second <= both).all() and (both <= first | second).all()
    assert not np.array_equal(both, first)
    copy = shutil.copy(pair[0] / "best.pth", tmp_path)
    assert mmbus.load(pair[0], copy)(scan).lesions == mmbus.load(copy)(scan).lesions


def test_the_heat_map_lies_on_the_lesion(exported_pair, scan, tmp_path):
    result = mmbus.load(exported_pair)(scan, explain=True)
    assert result.heat.max() == 1 and result.heat[result.mask].mean() > 2 * result.heat.mean()
    result.save(tmp_path)
    assert (tmp_path / predictions(tmp_path)[0]["heatmap"]).is_file()
