import nibabel
import nrrd
import numpy as np
import pytest
from volume_files import save_segments, save_volume

from mmbus.errors import MmbusError
from mmbus.io.mask_names import pair_masks
from mmbus.io.scans import read_frames
from mmbus.io.volume_masks import read_onto, segments

SCAN = np.random.default_rng(0).integers(0, 256, (30, 40), np.uint8)
MASK = np.zeros((30, 40), np.uint8)
MASK[4:12, 22:35] = 1
X, Y, Z = np.eye(3)
# How each is stored, the directions of its columns and rows, and where its first voxel is.
STORED = {
    "as shown": (lambda a: a, (X, Y), (0, 0, 0)),
    "mirrored": (np.fliplr, (-X, Y), (39, 0, 0)),
    "RAS": (np.flip, (-X, -Y), (39, 29, 0)),
    "transposed": (np.transpose, (Y, X), (0, 0, 0)),
}


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii", "a.nii.gz"])
@pytest.mark.parametrize("order", STORED)
def test_scans_and_masks_are_read_as_viewers_show_them(tmp_path, name, order):
    store, axes, corner = STORED[order]
    save_volume(tmp_path / name, store(SCAN), 0.1, np.multiply(corner, 0.1), axes)
    (scan,) = read_frames(tmp_path / name)
    assert np.array_equal(scan.pixels, SCAN)
    assert scan.regions[0].mm == pytest.approx((0.1, 0.1))

    save_volume(tmp_path / f"m_{name}", store(MASK), 0.1, np.multiply(corner, 0.1), axes)
    save_volume(tmp_path / "plain.nrrd", SCAN, 0.1)
    for under in (name, "plain.nrrd", "picture.png"):
        values = read_onto(tmp_path / f"m_{name}", SCAN.shape, tmp_path / under)[1]
        assert np.array_equal(values[..., 0], MASK)


def test_a_coronal_scan_has_the_head_at_the_top_and_each_side_its_own_spacing(tmp_path):
    save_volume(tmp_path / "a.nii", SCAN[::-1].T, (0.2, 0.1), axes=(Z, X))
    (scan,) = read_frames(tmp_path / "a.nii")
    assert np.array_equal(scan.pixels, SCAN)
    assert scan.regions[0].mm == pytest.approx((0.1, 0.2))


@pytest.mark.parametrize("mm", [1, 25.4 / 72])
def test_a_viewers_default_spacing_is_no_calibration(tmp_path, mm):
    save_volume(tmp_path / "a.nrrd", SCAN, mm)
    assert not next(read_frames(tmp_path / "a.nrrd")).regions


def test_colour_plain_headers_and_slices(tmp_path):
    colour = np.stack([SCAN, SCAN // 2, SCAN // 3], 2)
    nrrd.write(str(tmp_path / "a.nrrd"), colour.T, {"kinds": ["RGB-color", "domain", "domain"]})
    assert np.array_equal(next(read_frames(tmp_path / "a.nrrd")).pixels, colour)
    nibabel.save(nibabel.Nifti1Image(np.stack([SCAN.T] * 2, 2), None), tmp_path / "a.nii")
    frames = list(read_frames(tmp_path / "a.nii"))
    assert [frame.frame for frame in frames] == [0, 1]
    assert np.array_equal(frames[1].pixels, SCAN)


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii", "a.nii.gz"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.8])
def test_a_file_that_is_cut_short_is_named(tmp_path, name, kept):
    path = tmp_path / name
    save_volume(path, SCAN)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(MmbusError, match=f"Cannot read .*{name}"):
        list(read_frames(path))


@pytest.mark.parametrize("scan", ["a.nrrd", "a.png"])
def test_cropped_and_overlapping_segments_return_to_their_place(tmp_path, scan):
    drawn = {"one": MASK > 0, "two": np.roll(MASK, 3, 0) > 0, "three": np.roll(MASK, 15, 0) > 0}
    save_volume(tmp_path / "a.nrrd", SCAN, 0.1, (5, -7, 2))
    save_segments(tmp_path / "a.seg.nrrd", drawn, 0.1, (5, -7, 2))
    found = dict(segments(*read_onto(tmp_path / "a.seg.nrrd", SCAN.shape, tmp_path / scan)))
    assert found.keys() == drawn.keys()
    assert all(np.array_equal(found[name], drawn[name]) for name in drawn)


@pytest.mark.parametrize(
    ("scan", "mask", "header", "cause"),
    [
        ("a.png", MASK, dict(axes=(-X, -Y)), "origin and directions"),
        ("a.png", MASK[::2, ::2], {}, "20×15 pixels, not 40×30"),
        ("a.nrrd", MASK, dict(mm=0.1, origin=(0.3, 0, 0)), "origin and directions"),
        ("a.nrrd", MASK, dict(mm=0.2), "0.2×0.2 mm for 0.1×0.1 mm"),
    ],
)
def test_a_mask_that_does_not_lie_on_its_scan_is_refused(tmp_path, scan, mask, header, cause):
    save_volume(tmp_path / "a.nrrd", SCAN, 0.1)
    save_volume(tmp_path / "mask.nii", mask, **header)
    with pytest.raises(MmbusError, match=f"mask.nii.*{cause}"):
        read_onto(tmp_path / "mask.nii", SCAN.shape, tmp_path / scan)


def test_masks_are_paired_by_the_viewers_names(tmp_path):
    pairs = {
        "a.nrrd": "a.seg.nrrd",
        "b.nii.gz": "b-label.nii.gz",
        "c.nrrd": "c_Segmentation.seg.nrrd",
        "1/us.nrrd": "1/Segmentation.seg.nrrd",
        "2/us.nrrd": "2/Segmentation_1-label.nrrd",
        "3/image.nii.gz": "3/seg.nii.gz",
    }
    for scan, mask in pairs.items():
        save_volume(tmp_path / scan, SCAN)
        save_volume(tmp_path / mask, MASK)
    found = pair_masks([tmp_path / name for pair in pairs.items() for name in pair])
    assert found.scans == {tmp_path / scan: [tmp_path / mask] for scan, mask in pairs.items()}
