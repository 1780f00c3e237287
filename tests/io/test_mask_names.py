import pytest
from support import small_scan

from mmbus.io.images import write_png
from mmbus.io.mask_names import pair_masks

SCAN, MASK = small_scan(0)


def paired(folder, scans, masks):
    for names, pixels in ((scans, SCAN), (masks, MASK)):
        for name in names:
            write_png(folder / name, pixels)
    found = pair_masks([folder / name for name in (*scans, *masks)])
    short = {path: path.relative_to(folder).as_posix() for path in folder.rglob("*.png")}
    return {short[scan]: [short[mask] for mask in own] for scan, own in found.scans.items()}


@pytest.mark.parametrize(
    ("scan", "mask"),
    [
        ("a.png", "a_gt.png"),
        ("a.png", "A-Mask.png"),
        ("a.png", "a_tumor.png"),
        ("a.png", "a_other2.png"),
        ("a.png", "a_lesion_mask.png"),
        ("a.png", "seg_a.png"),
        ("a.png", "masks/a.png"),
        ("img_1.png", "mask_1.png"),
        ("images/a.png", "Ground Truth/a.png"),
        ("images/a_tumor.png", "masks/a_tumor.png"),
        ("imagesTr/a.png", "labelsTr/a.png"),
        ("with_GT/x/a.png", "with_GT/x/a_mask.png"),
    ],
)
def test_a_mask_is_known_by_its_name(scan, mask, tmp_path):
    assert paired(tmp_path, [scan], [mask]) == {scan: [mask]}


def test_a_scan_that_is_named_like_a_mask_stays_a_scan(tmp_path):
    scans = ["a.png", "a_tumor.png", "b_seg.png", "segment 4/a.png", "labels/c.png"]
    assert paired(tmp_path, scans, []) == {scan: [] for scan in scans}


def test_two_sets_of_masks_are_not_mixed(tmp_path):
    masks = ["masks/a.png", "predicted_masks/a.png", "masks/ann/b.png", "masks/bob/b.png"]
    found = paired(tmp_path, ["images/a.png", "images/b.png"], masks)
    assert found == {"images/a.png": ["masks/a.png"], "images/b.png": []}
