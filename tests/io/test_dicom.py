import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom.pixels import convert_color_space
from support import dicom_region, write_dicom

from mmbus.errors import MmbusError
from mmbus.io.scans import holds_scan, read_frames
from mmbus.io.spacing import spacing_at

GREY = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
RGB = np.dstack([GREY] * 3)
WIDE = GREY.astype(np.uint16)


def palette(path):
    table = (np.arange(256, dtype=np.uint16)[::-1] * 256).tobytes()
    tags = {}
    for colour in ("Red", "Green", "Blue"):
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tags[f"{colour}PaletteColorLookupTableData"] = table
    write_dicom(path, 255 - GREY, "PALETTE COLOR", **tags)


def run_lengths(path):
    dataset = write_dicom(path, GREY)
    dataset.compress(pydicom.uid.RLELossless)
    dataset.save_as(path, enforce_file_format=True)


WRITERS = {
    "MONOCHROME2": lambda path: write_dicom(path, GREY),
    "MONOCHROME1": lambda path: write_dicom(path, 255 - GREY, "MONOCHROME1"),
    "12 bits": lambda path: write_dicom(path, WIDE * 16, bits=12),
    "16 bits": lambda path: write_dicom(path, WIDE * 257, bits=16),
    "window": lambda path: write_dicom(
        path, WIDE + 900, bits=16, WindowCenter=1028, WindowWidth=256
    ),
    "RGB": lambda path: write_dicom(path, RGB, "RGB"),
    "YBR": lambda path: write_dicom(path, convert_color_space(RGB, "RGB", "YBR_FULL"), "YBR_FULL"),
    "palette": palette,
    "RLE": run_lengths,
    "PNG of 12 bits": lambda path: Image.fromarray(WIDE * 16).save(path, "PNG"),
    "PNG of 8 bits in 16": lambda path: Image.fromarray(WIDE).save(path, "PNG"),
    "TIFF of floats": lambda path: Image.fromarray(GREY / np.float32(255)).save(path, "TIFF"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_one_picture_decodes_alike_in_every_encoding_and_without_an_extension(kind, tmp_path):
    WRITERS[kind](tmp_path / "IM0001")
    (scan,) = read_frames(tmp_path / "IM0001")
    assert holds_scan(tmp_path / "IM0001") and scan.frame is None
    assert np.array_equal(scan.pixels, GREY)


def test_three_grey_frames_are_not_one_colour_image(tmp_path):
    frames = [GREY, GREY // 2, GREY // 3]
    write_dicom(tmp_path / "loop.dcm", frames)
    first, *others = map(Image.fromarray, frames)
    first.save(tmp_path / "loop.tif", save_all=True, append_images=others)
    for name in ("loop.dcm", "loop.tif"):
        scans = list(read_frames(tmp_path / name))
        assert [scan.frame for scan in scans] == [0, 1, 2]
        assert np.array_equal([scan.pixels for scan in scans], frames)


def test_spacing_is_that_of_the_region_in_millimetres(tmp_path):
    regions = [
        dicom_region((0, 0, 15, 11), 0.01),
        dicom_region((16, 0, 31, 11), 0.03),
        dicom_region((0, 12, 15, 23), 0.5, units=4),  # a trace in seconds
        dicom_region((16, 12, 90, 70), 0.02),  # from before the image was shrunk
    ]
    write_dicom(tmp_path / "a.dcm", GREY, SequenceOfUltrasoundRegions=regions)
    found = next(read_frames(tmp_path / "a.dcm")).regions
    sizes = [spacing_at(found, [x, y, x + 4, y + 4]) for y in (2, 16) for x in (2, 20)]
    assert sizes == [(0.1, 0.1), (0.3, 0.3), None, None]
    write_dicom(tmp_path / "b.dcm", GREY, PixelSpacing=[0.2, 0.1])
    assert spacing_at(next(read_frames(tmp_path / "b.dcm")).regions, [0, 0, 4, 4]) == (0.1, 0.2)


@pytest.mark.parametrize(
    ("tags", "kept", "reason"),
    [
        ({"Modality": "CT"}, None, "modality is CT"),
        ({"Rows": 6000, "Columns": 6000}, None, "more than 25,000,000 pixels"),
        ({}, -100, ""),
        ({}, 200, ""),
        ({}, 0, ""),
    ],
)
def test_a_bad_file_is_named_with_its_reason(tags, kept, reason, tmp_path):
    write_dicom(tmp_path / "bad.dcm", GREY, **tags)
    (tmp_path / "bad.dcm").write_bytes((tmp_path / "bad.dcm").read_bytes()[:kept])
    with pytest.raises(MmbusError, match=rf"bad\.dcm: .*{reason}"):
        list(read_frames(tmp_path / "bad.dcm"))
