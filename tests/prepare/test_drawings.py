"""Masks in the encodings that people use."""

import cv2
import numpy as np
import pytest
from PIL import Image
from support import audited, small_scan, square

from mmbus.errors import MmbusError
from mmbus.io.images import write_png
from mmbus.prepare.audit import Fault
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.prepare.drawings import MaskFile
from mmbus.report.audit import describe, write_audit


def grown(mask, pixels):
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1,) * 2)) > 0


def edge(mask, pixels):
    return mask & grown(~mask, pixels)


def painted(mask, lesion, background, dtype=np.uint8):
    return Image.fromarray(np.array([background, lesion], dtype)[mask.astype(int)])


def with_rim(mask, lesion, background):
    values = np.where(mask, lesion, np.where(grown(mask, 2), 255, background))
    return Image.fromarray(values.astype(np.uint8))


def pascal_voc(mask):
    image = with_rim(mask, 1, 0).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, *[0] * 759, 224, 224, 192])
    return image


ENCODINGS = {
    "white on black": lambda mask: painted(mask, 255, 0),
    "black on white": lambda mask: painted(mask, 0, 255),
    "1-bit black on white": lambda mask: Image.fromarray(~mask),
    "0 on 1": lambda mask: painted(mask, 0, 1),
    "red on white": lambda mask: painted(mask, (255, 0, 0), (255, 255, 255)),
    "yellow on purple": lambda mask: painted(mask, (253, 231, 36), (68, 1, 84)),
    "black on transparent": lambda mask: painted(mask, (0, 0, 0, 255), (0, 0, 0, 0)),
    "numbered from 1": lambda mask: painted(mask, 2, 1),
    "16-bit": lambda mask: painted(mask, 65535, 0, np.uint16),
    "float numbers": lambda mask: painted(mask, 2, 0, np.float32),
    "float shares": lambda mask: painted(mask, 0.9, 0.1, np.float32),
    "rim of 255": lambda mask: with_rim(mask, 2, 0),
    "numbered from 1, with a rim": lambda mask: with_rim(mask, 2, 1),
    "Pascal VOC": pascal_voc,
    "outline": lambda mask: painted(edge(mask, 1), 255, 0),
    "thick blue outline on white": lambda m: painted(edge(m, 3), (0, 0, 255), (255, 255, 255)),
}


def random_lesions(rng):
    """One or two ellipses, apart from each other and from the edge."""
    height, width = rng.integers(70, 100), rng.integers(120, 160)
    mask = np.zeros((height, width), np.uint8)
    for x in (30, 90)[: rng.integers(1, 3)]:
        centre, axes = (x, int(rng.integers(30, height - 30))), rng.integers(12, 25, 2).tolist()
        cv2.ellipse(mask, centre, axes, int(rng.integers(180)), 0, 360, 1, -1)
    return mask > 0


def read(image, path):
    image.save(path)
    return np.any([outline.mask for outline in MaskFile(path)(image.size[::-1])], axis=0)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_random_lesions_are_read_exactly_in_every_encoding(encoding, tmp_path):
    for seed in range(10):
        mask = random_lesions(np.random.default_rng(seed))
        image = ENCODINGS[encoding](mask)
        path = tmp_path / ("a.tif" if image.mode == "F" else "a.png")
        assert np.array_equal(read(image, path), mask), seed


@pytest.mark.parametrize("encoding", ["white on black", "black on white", "red on white"])
def test_jpeg_changes_only_the_edge(encoding, tmp_path):
    for seed in range(5):
        mask = random_lesions(np.random.default_rng(seed))
        wrong = read(ENCODINGS[encoding](mask), tmp_path / "a.jpg") != mask
        assert not (wrong & ~edge(grown(mask, 1), 2)).any()


def test_a_small_hole_and_a_lesion_at_the_edge_stay(tmp_path):
    mask = square(40, 0, 0, 25, 25) & ~square(40, 10, 10, 15, 15)
    assert np.array_equal(read(Image.fromarray(mask), tmp_path / "a.png"), mask)


RING = edge(square(60, 10, 10, 50, 50), 1)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (square(60, 0, 28, 60, 60), "covers the border"),
        (~square(60, 1, 1, 59, 59) | square(60, 20, 20, 30, 30), "covers the border"),
        (RING & ~square(60, 25, 0, 30, 20), "not closed"),
        (RING & (np.indices((60, 60)).sum(0) % 6 < 4), "dashed"),
        (small_scan(0)[0], "is a picture"),
        ((square(60, 5, 5, 25, 25) + 255 * square(60, 30, 30, 55, 55)).astype("u1"), "1 and 255"),
    ],
)
def test_what_is_no_lesion_is_refused_with_its_cause(pixels, cause, tmp_path):
    with pytest.raises(Fault) as fault:
        read(Image.fromarray(pixels), tmp_path / "a.png")
    assert cause in fault.value.detail and "mask a.png" in fault.value.detail


def class_folders(folder, draw):
    """Scans 0 to 3 are benign, and 4 to 7 malignant."""
    for n in range(8):
        label = ("benign", "malignant")[n // 4]
        scan, mask = small_scan(n)
        write_png(folder / f"in/{label}/{n}.png", scan)
        write_png(folder / f"in/{label}/{n}_mask.png", draw(n, mask))
    return folder / "in"


@pytest.mark.parametrize("values", [(1, 2), (2, 1), ((0, 255, 0), (255, 0, 0))])
def test_a_class_in_the_mask_is_held_against_the_label(values, tmp_path):
    def draw(n, mask):
        is_malignant = n >= 4 or n == 0
        pixels = np.multiply.outer(mask, values[is_malignant])
        if n == 7:
            pixels += np.multiply.outer(square(40, 5, 32, 15, 38), values[0])
        return pixels.astype(np.uint8)

    dataset = prepare(class_folders(tmp_path, draw), tmp_path / "out")
    assert ("other_class", "benign/0.png") in audited(dataset) and len(dataset.records) == 7
    assert sorted(dataset.records[-1].lesion_labels) == ["benign", "malignant"]


def test_the_audit_says_how_masks_were_read_and_shows_them(tmp_path):
    scans = class_folders(tmp_path, lambda _, mask: ~mask)
    write_png(scans / "normal/8.png", small_scan(8)[0])
    write_png(scans / "normal/8_mask.png", np.ones((40, 40), bool))
    dataset = prepare(scans, tmp_path / "out", draw=write_audit)
    assert [record.mask().sum() for record in dataset.records] == [160] * 8 + [0]
    assert "Masks whose background is not black (8" in describe(dataset)
    assert (dataset.root / "audit.html").read_text("utf-8").count("image/jpeg") == 8


def test_plain_masks_may_cover_the_border(tmp_path):
    scans = class_folders(tmp_path, lambda *_: square(40, 0, 15, 40, 40))
    with pytest.raises(MmbusError, match=r"0_mask.png covers the border.*--plain-masks"):
        prepare(scans, tmp_path / "out")
    dataset = prepare(scans, tmp_path / "out", PrepareFlags(plain_masks=True))
    assert dataset.records[0].boxes.tolist() == [[0, 15, 40, 40]]


def test_a_mask_in_another_format_is_named(tmp_path):
    scans = class_folders(tmp_path, lambda _, mask: mask)
    (scans / "benign/0_mask.png").unlink()
    np.save(scans / "benign/0_mask.npy", small_scan(0)[1])
    assert "Cannot read the mask 0_mask.npy" in describe(prepare(scans, tmp_path / "out"))
