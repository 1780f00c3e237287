import cv2
import numpy as np
import pytest
from PIL import Image

from mmbus.data.phantoms import phantom
from mmbus.errors import MmbusError
from mmbus.io.scans import read_frames

PLAIN_TIFF = [cv2.IMWRITE_TIFF_COMPRESSION, 1]  # OpenCV 4 compresses colour floats with loss
SCAN = cv2.normalize(phantom("benign", np.random.default_rng(0))[0], None, 0, 255, cv2.NORM_MINMAX)
VALUES = SCAN.astype(float)
BELOW_LABEL = slice(40, None)


def labelled(pixels, white, soft=False):
    letters = np.zeros(SCAN.shape, np.uint8)
    cv2.putText(letters, "LEFT 10:00", (4, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    share = cv2.GaussianBlur(letters, (3, 3), 0) / 255 if soft else letters > 127
    return pixels * (1 - share) + white * share


def padded(pixels, value):
    return np.vstack([np.full_like(pixels[:40], value), pixels[40:]])


def colour(pixels):
    return np.dstack([pixels] * 3)


def shown(path, pixels):
    assert cv2.imwrite(str(path), pixels, PLAIN_TIFF if path.suffix == ".tif" else [])
    (scan,) = read_frames(path)
    return scan.pixels


EXACT = {
    "bytes": VALUES,
    "bytes with a label": labelled(VALUES, 65535),
    "bytes with a 12-bit label": labelled(VALUES, 4095),
    "bytes with a soft label": labelled(VALUES, 65535, soft=True),
    "12 bits with a label": labelled(VALUES * 16, 65535),
    "16 bits": VALUES * 257,
    "16 bits with noise": VALUES * 256 + np.random.default_rng(0).integers(0, 256, SCAN.shape),
}
STRETCHED = {
    "just over 1": (VALUES / 255 * 1.02, "f4"),
    "just over 255": (VALUES * 1.02, "f4"),
    "tiny": (VALUES * 1e-9, "f4"),
    "huge": (VALUES * 1e9, "f4"),
    "doubles": (VALUES / 255, "f8"),
    "colour floats": (colour(VALUES / 255), "f4"),
    "decibels": (VALUES / 255 * 60 - 60, "f4"),
    "decibels with a floor": (padded(VALUES / 255 * 60 - 60, -300), "f4"),
    "decibels of 0": (padded(VALUES / 255 * 60 - 60, -np.inf), "f4"),
    "not a number": (padded(VALUES / 255, np.nan), "f4"),
    "standardised": ((VALUES - VALUES.mean()) / VALUES.std(), "f4"),
    "14 bits": (VALUES * 64.2, "u2"),
    "offset": (VALUES + 32768, "u2"),
    "signed": (padded(VALUES * 8 - 1000, -32768), "i2"),
    "32 bits": (VALUES * 100_000, "i4"),
}


@pytest.mark.parametrize("kind", EXACT)
@pytest.mark.parametrize("name", ["grey.png", "colour.png", "grey.tif", "colour.tif"])
def test_a_16_bit_file_gives_back_the_8_bit_scan(kind, name, tmp_path):
    pixels = EXACT[kind].round().astype(np.uint16)
    found = shown(tmp_path / name, colour(pixels) if "colour" in name else pixels)
    assert np.array_equal(found[BELOW_LABEL], SCAN[BELOW_LABEL])


@pytest.mark.parametrize("kind", STRETCHED)
def test_a_tiff_in_any_unit_shows_the_scan(kind, tmp_path):
    values, dtype = STRETCHED[kind]
    found = shown(tmp_path / "a.tif", values.astype(dtype))
    assert np.abs(found - VALUES)[BELOW_LABEL].mean() < 3


@pytest.mark.parametrize(("step", "dtype"), [(257, "u2"), (16, "u2"), (1, "u2"), (1 / 255, "f4")])
def test_a_dark_scan_is_not_brightened(step, dtype, tmp_path):
    dark = SCAN // 3
    assert np.array_equal(shown(tmp_path / "a.tif", (dark * float(step)).astype(dtype)), dark)


def test_wide_colour_keeps_its_channels(tmp_path):
    rgb = np.dstack([SCAN, SCAN // 2, SCAN // 4])
    assert np.array_equal(shown(tmp_path / "a.png", rgb[..., ::-1].astype(np.uint16)), rgb)


def test_a_wide_tiff_whose_zero_is_white_is_turned_around(tmp_path):
    Image.fromarray((255 - SCAN).astype(np.uint16) * 257).save(
        tmp_path / "a.tif", tiffinfo={262: 0}
    )
    assert np.array_equal(next(read_frames(tmp_path / "a.tif")).pixels, SCAN)


@pytest.mark.parametrize(
    "pixels",
    [
        SCAN * 0,
        SCAN * 0 + 110,
        SCAN // 128,
        np.pad(SCAN[:9, :9], 100),
        np.full(SCAN.shape, np.nan, np.float32),
        np.full(SCAN.shape, 900, np.uint16),
    ],
)
def test_a_blank_picture_is_an_error(pixels, tmp_path):
    with pytest.raises(MmbusError, match=r"a\.tif: its picture is blank"):
        shown(tmp_path / "a.tif", pixels)
