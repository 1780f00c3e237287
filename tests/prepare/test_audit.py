import numpy as np
import pytest
from support import audited, small_scan, square, write_dicom

from mmbus.errors import MmbusError
from mmbus.io.images import write_png
from mmbus.prepare.build import prepare
from mmbus.report.audit import describe, write_audit


def put(folder, name, seed, *masks):
    write_png(folder / f"{name}.png", small_scan(seed)[0])
    for number, mask in enumerate(masks):
        write_png(folder / f"{name}_mask_{number}.png", mask)


def test_every_fault_is_reported_with_what_was_done(tmp_path):
    scans, lesion, empty = tmp_path / "scans", square(40, 5, 5, 15, 15), np.zeros((40, 40), bool)
    put(scans, "benign/<b>copy", 0, lesion)
    put(scans, "malignant/copy", 0, lesion)
    put(scans, "benign/spare", 1, lesion, empty)
    put(scans, "benign/two", 2, lesion | square(40, 20, 20, 30, 30))
    put(scans, "benign/bare", 3)
    put(scans, "benign/empty", 4, empty)
    put(scans, "normal/marked", 5, lesion)
    put(scans, "benign/small", 6, lesion[:20])
    put(scans, "benign/broken", 7, lesion)
    (scans / "benign/broken.png").write_text("not a picture")
    put(scans, "other/loose", 8)
    write_png(scans / "benign/orphan_mask.png", lesion)
    write_dicom(scans / "normal/loop.dcm", [small_scan(9)[0]] * 2)
    before = {path: path.read_bytes() for path in scans.rglob("*.*")}

    dataset = prepare(scans, tmp_path / "out", draw=write_audit)
    assert audited(dataset) == {
        ("conflict", "benign/<b>copy.png = malignant/copy.png"),
        ("spare_mask", "benign/spare.png"),
        ("several", "benign/two.png"),
        ("no_mask", "benign/bare.png"),
        ("empty_mask", "benign/empty.png"),
        ("marked_normal", "normal/marked.png"),
        ("size", "benign/small.png"),
        ("unreadable", "benign/broken.png"),
        ("unlisted", "other/loose.png"),
        ("no_image", "benign/orphan_mask.png"),
        ("cine", "normal/loop.dcm"),
    }
    assert [len(record.boxes) for record in dataset.records] == [1, 1, 2, 1]
    assert "Unreadable files (1, left out): benign/broken.png" in describe(dataset)
    page = (dataset.root / "audit.html").read_text("utf-8")
    assert "40×40, but small_mask_0.png is 40×20" in page and page.count("image/jpeg") == 4 + 2
    assert "&lt;b&gt;copy" in page and str(tmp_path) not in page
    assert before == {path: path.read_bytes() for path in scans.rglob("*.*")}


def test_images_without_any_masks_are_refused(tmp_path):
    for seed, label in enumerate(["benign", "malignant", "normal", "normal", "normal"]):
        put(tmp_path / "scans", f"{label}/{seed}", seed)
    with pytest.raises(MmbusError, match=r"(?s)nothing was written.*without a mask \(2\)"):
        prepare(tmp_path / "scans", tmp_path / "out")
    assert not (tmp_path / "out").exists()
