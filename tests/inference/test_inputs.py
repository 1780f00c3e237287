from support import small_scan

from mmbus.inference.inputs import find_items
from mmbus.io.images import write_png


def test_masks_in_a_folder_are_passed_over_and_scans_are_not(tmp_path):
    scans = ["images/a.png", "images/b.png", "images/b_tumor.png"]
    masks = ["images/a-mask.png", "images/a_gt.png", "images/a_tumor.png", "masks/b.png"]
    for names, pixels in zip((scans, masks), small_scan(0), strict=True):
        for name in names:
            write_png(tmp_path / name, pixels)
    skipped = []
    found = [item.content for item in find_items([tmp_path], skipped=skipped)]
    assert found == [tmp_path / name for name in scans] and sorted(skipped) == masks
