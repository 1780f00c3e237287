import numpy as np
import pytest
from PIL import Image

from mmbus.errors import MmbusError
from mmbus.io.images import pixel_hash, read_scan

GREY = np.arange(24 * 32).reshape(24, 32).astype(np.uint8)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P", "16-bit"])
def test_a_grey_scan_has_one_hash_in_every_encoding(mode, tmp_path):
    wide = Image.fromarray(GREY.astype(np.uint16) * 257)
    (wide if mode == "16-bit" else Image.fromarray(GREY).convert(mode)).save(tmp_path / "a.png")
    assert pixel_hash(read_scan(tmp_path / "a.png")) == pixel_hash(GREY)


def test_colour_is_kept(tmp_path):
    colour = np.dstack([GREY, GREY, GREY[::-1]])
    Image.fromarray(colour).save(tmp_path / "a.png")
    assert np.array_equal(read_scan(tmp_path / "a.png"), colour)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(GREY).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_scan(tmp_path / "a.png"), np.rot90(GREY, -1))


def test_truncated_and_huge_files_are_named(source, tmp_path):
    (tmp_path / "cut.png").write_bytes(next(source.glob("*/*1.png")).read_bytes()[:2000])
    with pytest.raises(MmbusError, match=r"cut\.png.*truncated"):
        read_scan(tmp_path / "cut.png")
    Image.new("1", (6000, 6000)).save(tmp_path / "huge.png")
    with pytest.raises(MmbusError, match="more than 25,000,000 pixels"):
        read_scan(tmp_path / "huge.png")
