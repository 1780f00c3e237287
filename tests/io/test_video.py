import av
import numpy as np
import pydicom
import pytest
from pydicom.encaps import encapsulate
from stand_in import tissue
from support import dicom_region, write_dicom

from mmbus.errors import MmbusError
from mmbus.io.scans import holds_scan, read_frames

FRAMES = [np.roll(tissue(64, 96), 3 * number, axis=1) for number in range(12)]


def write_video(path, codec="libx264", pixel_format="yuv420p", **options):
    with av.open(path, "w", **options) as container:
        stream = container.add_stream(codec, rate=25, width=96, height=64, pix_fmt=pixel_format)
        stream.codec_context.bit_rate = 4_000_000
        for pixels in FRAMES:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        container.mux(stream.encode())
    return path


def assert_are_the_frames(scans):
    assert [(scan.frame, scan.in_loop) for scan in scans] == [(n, True) for n in range(12)]
    errors = np.array([scan.pixels for scan in scans], int) - FRAMES
    assert np.abs(errors).mean() < 4


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [
        ("loop.mp4", "libx264", "yuv420p"),
        ("петля.MOV", "mpeg4", "yuv420p"),
        ("loop.avi", "mjpeg", "yuvj420p"),
        ("loop.avi", "libx264", "yuv420p"),
        ("loop.avi", "rawvideo", "bgr24"),
    ],
)
def test_a_video_gives_its_frames_in_order(name, codec, pixel_format, tmp_path):
    path = write_video(tmp_path / name, codec, pixel_format)
    assert holds_scan(path)
    assert_are_the_frames(list(read_frames(path)))


@pytest.mark.parametrize(
    ("syntax", "codec", "container", "fragments"),
    [
        (pydicom.uid.MPEG4HP41, "libx264", "mp4", 1),
        (pydicom.uid.MPEG4HP41F, "libx264", "mpegts", 3),
        (pydicom.uid.MPEG2MPML, "mpeg2video", "mpeg2video", 1),
    ],
)
def test_mpeg_dicom_gives_its_frames_and_regions(syntax, codec, container, fragments, tmp_path):
    video = write_video(tmp_path / "video", codec, format=container).read_bytes()
    path, regions = tmp_path / "loop.dcm", [dicom_region((0, 0, 95, 63), 0.01)]
    dataset = write_dicom(path, np.stack([FRAMES] * 3, -1), "RGB")
    dataset.PhotometricInterpretation = "YBR_PARTIAL_420"
    dataset.SequenceOfUltrasoundRegions = regions
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([video], fragments, has_bot=False)
    dataset.save_as(path, enforce_file_format=True)
    scans = list(read_frames(path))
    assert_are_the_frames(scans)
    assert scans[-1].regions[0].mm == (0.1, 0.1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("loop.mp4", "libx264", {}),
        ("loop.mp4", "libx264", {"options": {"movflags": "faststart"}}),
        ("loop.avi", "mpeg4", {}),
    ],
)
def test_a_video_that_is_cut_short_says_so(name, codec, options, tmp_path):
    path = write_video(tmp_path / name, codec, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(MmbusError, match=rf"Cannot read .*{name}.*cut short"):
        list(read_frames(path))


@pytest.mark.parametrize("content", [b"", b"some notes", b"ffconcat version 1.0\nfile real.mp4\n"])
def test_another_file_is_no_video(content, tmp_path):
    write_video(tmp_path / "real.mp4")
    (tmp_path / "loop.mp4").write_bytes(content)
    with pytest.raises(MmbusError, match="not a video"):
        list(read_frames(tmp_path / "loop.mp4"))
