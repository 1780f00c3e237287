import json
import tracemalloc
from dataclasses import replace

import pandas as pd
import pytest
from PIL import Image
from stand_in import tissue, use_stand_in
from support import dicom_region, write_dicom

import mmbus
from mmbus.cli.main import main
from mmbus.inference.loops import follow


@pytest.fixture(autouse=True)
def _stand_in(monkeypatch):
    use_stand_in(monkeypatch)


def sweep():
    """A cancer grows and shrinks in frames 3 to 11, as it drifts. Frame 17 has a flicker."""
    heights = dict(enumerate([32, 34, 36, 38, 44, 38, 36, 34, 32], start=3))
    lesions = {n: [(10 + n, 20, 40 + n, 20 + height)] for n, height in heights.items()}
    lesions[17] = [(90, 10, 110, 50)]
    return [tissue(96, 128, *lesions.get(n, [])) for n in range(20)]


def test_a_loop_is_one_result(tmp_path, capsys):
    scans, out = tmp_path / "scans", tmp_path / "out"
    regions = [dicom_region((0, 0, 127, 95), 0.01)]
    write_dicom(scans / "cancer.dcm", sweep(), SequenceOfUltrasoundRegions=regions)
    write_dicom(scans / "flicker.dcm", sweep()[12:])
    write_dicom(scans / "still.dcm", tissue(96, 128, (10, 10, 40, 30)))
    main(["predict", str(scans), "--out", str(out)])
    assert "1 scan and 2 loops: 1 malignant, 1 benign, 1 no" in capsys.readouterr().out

    written = json.loads((out / "predictions.json").read_text())
    cancer, flicker = written["loops"]
    assert len(written["images"]) == 20 + 8 + 1
    assert (flicker["result"], flicker["p_malignant"]) == ("no lesion found", None)
    assert (cancer["result"], cancer["frames"]) == ("malignant", 20)
    (track,) = cancer["tracks"]
    assert (track["key_frame"], track["box"]) == (7, [17, 20, 47, 64])
    assert track["p_malignant"] == cancer["p_malignant"] > 0.9
    assert track["diameter_mm"] == pytest.approx(5.3, abs=0.1)
    assert [each["frame"] for each in track["boxes"]] == list(range(3, 12))
    assert track["boxes"][0]["box"] == [13, 20, 43, 52]

    table = pd.read_csv(out / "findings.csv")
    assert table["label"].tolist() == ["benign", "malignant", "no lesion found"]
    assert table["frame"][1] == 7


def test_python_gives_a_loops_frames_or_its_result(tmp_path):
    write_dicom(tmp_path / "loop.dcm", sweep())
    predict = mmbus.load()
    assert [result.frame for result in predict(tmp_path / "loop.dcm")] == list(range(20))
    for given in (tmp_path / "loop.dcm", sweep()):
        loop = predict.loop(given)
        assert (loop.label, loop.frames) == ("malignant", 20)
        assert [track.key_frame for track in loop.tracks] == [7]


def test_the_pages_of_a_tiff_stay_separate_scans(tmp_path, capsys):
    """They may be unrelated stills, and a cancer on one of them is no flicker."""
    first, *others = map(Image.fromarray, sweep()[12:])
    first.save(tmp_path / "pages.tif", save_all=True, append_images=others)
    main(["predict", str(tmp_path / "pages.tif"), "--out", str(tmp_path / "out")])
    assert "8 scans: 7 no lesion found, 1 malignant" in capsys.readouterr().out


def test_memory_is_flat_over_10000_frames():
    """The frames take 120 MB, and so do their masks. A track keeps only its boxes."""
    result = mmbus.load()(sweep()[7])
    frames = (
        replace(result, frame=number, scan=result.scan.copy(), mask=result.mask.copy())
        for number in range(10_000)
    )
    tracemalloc.start()
    (track,) = follow(frames).tracks
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(track.boxes) == 10_000
    assert peak < 1.5e6
