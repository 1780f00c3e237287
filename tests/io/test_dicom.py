import io

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space
from support import dicom_region, write_dicom

from mmbus.errors import MmbusError
from mmbus.io.scans import holds_scan, read_frames
from mmbus.io.spacing import spacing_at

GREY = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
RGB = np.dstack([GREY] * 3)
WIDE = GREY.astype(np.uint16)
COLOUR = np.full((24, 32, 3), (200, 90, 40), np.uint8)
COLOUR[:, 16:] = 30, 60, 120


def palette(path, frames=GREY):
    table = (np.arange(256, dtype=np.uint16)[::-1] * 256).tobytes()
    tags = {}
    for colour in ("Red", "Green", "Blue"):
        tags[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tags[f"{colour}PaletteColorLookupTableData"] = table
    write_dicom(path, 255 - np.array(frames), "PALETTE COLOR", **tags)


def run_lengths(path):
    dataset = write_dicom(path, GREY)
    dataset.compress(pydicom.uid.RLELossless)
    dataset.save_as(path, enforce_file_format=True)


def deflated(path):
    dataset = write_dicom(path, GREY)
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)


def without_header(path, implicit_vr):
    dataset = write_dicom(path, GREY)
    del dataset.file_meta
    dataset.preamble = None
    dataset.save_as(path, implicit_vr=implicit_vr, little_endian=True)


def without_preamble(path):
    write_dicom(path, GREY)
    path.write_bytes(path.read_bytes()[132:])


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


WRITERS = {
    "deflated": deflated,
    "no header, implicit VR": lambda path: without_header(path, True),
    "no header, explicit VR": lambda path: without_header(path, False),
    "no preamble": without_preamble,
    "8 bits in 12": lambda path: write_dicom(path, WIDE, bits=12),
    "WebP": lambda path: Image.fromarray(GREY).save(path, "WEBP", lossless=True),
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
    ]
    write_dicom(tmp_path / "a.dcm", GREY, SequenceOfUltrasoundRegions=regions)
    found = next(read_frames(tmp_path / "a.dcm")).regions
    sizes = [spacing_at(found, [x, y, x + 4, y + 4]) for y in (2, 16) for x in (2, 20)]
    assert sizes == [(0.1, 0.1), (0.3, 0.3), None, None]
    write_dicom(tmp_path / "b.dcm", GREY, PixelSpacing=[0.2, 0.1])
    assert spacing_at(next(read_frames(tmp_path / "b.dcm")).regions, [0, 0, 4, 4]) == (0.1, 0.2)


@pytest.mark.parametrize("box", [(0, 0, 63, 23), (0, 0, 31, 47)])
def test_a_region_that_does_not_fit_leaves_a_resized_image_without_millimetres(box, tmp_path):
    regions = [dicom_region((0, 0, 9, 9), 0.01), dicom_region(box, 0.01)]
    write_dicom(tmp_path / "a.dcm", GREY, SequenceOfUltrasoundRegions=regions)
    assert not next(read_frames(tmp_path / "a.dcm")).regions


def test_spacing_in_functional_groups_is_each_frames_own_or_the_shared_one(tmp_path):
    def group(spacing):
        return item(PixelMeasuresSequence=[item(PixelSpacing=spacing)])

    write_dicom(
        tmp_path / "a.dcm",
        [GREY, GREY],
        SharedFunctionalGroupsSequence=[group([0.2, 0.1])],
        PerFrameFunctionalGroupsSequence=[item(), group([0.4, 0.3])],
    )
    sizes = [spacing_at(scan.regions, [0, 0, 4, 4]) for scan in read_frames(tmp_path / "a.dcm")]
    assert sizes == [(0.1, 0.2), (0.3, 0.4)]


@pytest.mark.parametrize("offset", [-128, -2000, 1000])
def test_signed_pixels_without_a_window_fill_the_grey_range(offset, tmp_path):
    write_dicom(tmp_path / "a.dcm", GREY.astype(np.int16) + offset, bits=16)
    assert np.abs(next(read_frames(tmp_path / "a.dcm")).pixels - GREY.astype(int)).max() <= 1


@pytest.mark.parametrize("kind", ["palette", "16 bits"])
def test_a_dark_frame_stays_dark(kind, tmp_path):
    frames = np.array([GREY, GREY // 20])
    if kind == "palette":
        palette(tmp_path / "a.dcm", frames)
    else:
        write_dicom(tmp_path / "a.dcm", frames.astype(np.uint16) * 256 + 7, bits=16)
    assert np.array_equal([scan.pixels for scan in read_frames(tmp_path / "a.dcm")], frames)


@pytest.mark.parametrize("markers", ["JFIF", "Adobe", "both"])
def test_a_jpeg_frame_has_its_colours_whatever_its_markers(markers, tmp_path):
    stream = io.BytesIO()
    Image.fromarray(COLOUR).save(stream, "JPEG", quality=100, subsampling=0)
    start, jfif, rest = stream.getvalue()[:2], stream.getvalue()[2:20], stream.getvalue()[20:]
    adobe = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x01"
    frame = start + {"JFIF": jfif, "Adobe": adobe, "both": jfif + adobe}[markers] + rest
    dataset = write_dicom(tmp_path / "a.dcm", COLOUR, "RGB")
    dataset.update({"PixelData": encapsulate([frame]), "PhotometricInterpretation": "YBR_FULL_422"})
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
    dataset.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    assert np.abs(next(read_frames(tmp_path / "a.dcm")).pixels - COLOUR.astype(int)).max() <= 2


def test_ybr_partial_has_its_colours(tmp_path):
    weights = [[0.2568, 0.5041, 0.0979], [-0.1482, -0.2910, 0.4392], [0.4392, -0.3678, -0.0714]]
    y, b, r = np.moveaxis(COLOUR @ np.transpose(weights) + [16, 128, 128], 2, 0).round()
    stored = np.dstack([y[:, ::2], y[:, 1::2], b[:, ::2], r[:, ::2]]).astype(np.uint8)
    tags = {"PixelData": stored.tobytes(), "PhotometricInterpretation": "YBR_PARTIAL_422"}
    write_dicom(tmp_path / "a.dcm", COLOUR, "RGB", **tags)
    assert np.abs(next(read_frames(tmp_path / "a.dcm")).pixels - COLOUR.astype(int)).max() <= 2


def test_a_blank_frame_is_named_and_the_loop_is_kept(tmp_path, caplog):
    write_dicom(tmp_path / "a.dcm", [GREY * 0, GREY, GREY * 0, GREY])
    assert [scan.frame for scan in read_frames(tmp_path / "a.dcm")] == [1, 3]
    assert "skipped: 0, 2" in caplog.text
    write_dicom(tmp_path / "b.dcm", [GREY * 0] * 2)
    with pytest.raises(MmbusError, match=r"b\.dcm: its picture is blank"):
        list(read_frames(tmp_path / "b.dcm"))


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
