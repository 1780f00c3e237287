import shutil

import pytest
from support import predictions

import mmbus
from mmbus.cli.main import main
from mmbus.errors import MmbusError
from mmbus.io.images import read_scan


@pytest.fixture
def scans(data, tmp_path):
    (tmp_path / "scans").mkdir()
    for name, record in zip(("a", "b", "c"), data.records, strict=False):
        shutil.copy(record.image, tmp_path / "scans" / f"{name}.png")
    return tmp_path / "scans"


def predict(path, *words):
    out = path.parent / "out"
    main(["predict", str(path), "--out", str(out), *map(str, words)])
    return predictions(out)


def test_a_rough_box_gives_the_lesions_own_outline(data):
    record = data.records[0]
    result = mmbus.load()(record.image, box=record.boxes[0] + [-4, 3, 5, 4])
    truth = record.mask()
    assert 2 * (result.mask & truth).sum() / (result.mask.sum() + truth.sum()) > 0.88


def test_plain_tissue_gets_a_mask_and_a_probability_too(data):
    scan = read_scan(data.records[-1].image)
    result = mmbus.load()(scan, box=[50, 60, 110, 100])
    assert result.lesions[0].box == pytest.approx([50, 60, 110, 100], abs=15)
    assert len(result.lesions) == 1 and 0 < result.p_malignant < 1


def test_the_flag_and_a_table_agree_with_python(scans, capsys):
    expected = mmbus.load()(scans / "b.png", box=[[10.5, 20, 80, 70], [90, 90, 150, 140]]).lesions
    table = scans.parent / "boxes.csv"
    table.write_text("Image;X1;Y1;X2;Y2\nB.PNG;10,5;20;80;70\nb;90;90;150;140\n")
    first, second, _ = predict(scans, "--boxes", table)
    assert "Without a box, so searched whole (2)" in capsys.readouterr().out
    shutil.rmtree(scans.parent / "out")
    words = "--box 10.5 20 80 70 --box 90 90 150 140"
    (flagged,) = predict(scans / "b.png", *words.split())
    for entry in (second, flagged):
        assert [lesion["box"] for lesion in entry["lesions"]] == [each.box for each in expected]
    assert "given_boxes" not in first and len(second["given_boxes"]) == 2


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ([80, 70, 30, 20], "top left corner"),
        ([0.1, 0.2, 0.5, 0.6], "in pixels"),
        ([1, 2, 30], "four numbers"),
        ([1, 2, 30, float("nan")], "four numbers"),
        ([400, 20, 500, 90], "lies outside"),
    ],
)
def test_a_bad_box_is_refused(scans, box, message):
    with pytest.raises(MmbusError, match=message):
        mmbus.load()(scans / "a.png", box=box)


def test_a_row_for_no_scan_stops_the_command(scans):
    table = scans.parent / "boxes.csv"
    table.write_text("image,x1,y1,x2,y2\nz.png,1,1,30,30\n")
    with pytest.raises(SystemExit, match=r"z.png \(boxes.csv, row 2\)"):
        predict(scans, "--boxes", table)


def test_a_model_that_takes_no_box_says_so(stored, scans):
    with pytest.raises(MmbusError, match="cannot outline the lesion in a box"):
        mmbus.load(stored / "exports/lesionnet")(scans / "a.png", box=[1, 1, 30, 30])
