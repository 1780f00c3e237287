import cv2
import numpy as np
import pytest
from alterations import ALTERATIONS, annotated, random_copy

from mmbus.data.phantoms import phantom
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.prepare.duplicates import find_pairs, pairs_by_name
from mmbus.prepare.groups import join
from mmbus.prepare.signatures import Signature


def find_groups(signatures, hashes):
    return join(hashes, find_pairs(signatures))


def groups_of(scans):
    return find_groups(
        [Signature.of(scan) for scan in scans], [f"{i:02}" for i in range(len(scans))]
    )


def test_cropped_rescaled_and_annotated_copies_join_their_original():
    rng = np.random.default_rng(0)
    scans = [phantom("benign", rng)[0] for _ in range(8)]
    copies = [
        scans[0][15:, 25:-10],
        cv2.resize(scans[1], None, fx=1.2, fy=1.2),
        annotated(scans[2]),
    ]
    assert groups_of(scans + copies) == [f"{i:02}" for i in [*range(8), 0, 1, 2]]


def test_a_shared_caption_does_not_join_different_scans():
    rng = np.random.default_rng(1)
    assert len(set(groups_of([annotated(phantom("normal", rng)[0]) for _ in range(8)]))) == 8


def test_scans_without_features_are_grouped_by_their_hash():
    blank = Signature.of(np.zeros((40, 40), np.uint8))
    assert find_groups([blank] * 3, ["b", "a", "b"]) == ["b", "a", "b"]


def test_every_kind_of_altered_copy_joins_its_own_original():
    rng = np.random.default_rng(2)
    scans = [phantom("malignant", rng)[0] for _ in ALTERATIONS]
    copies = [alter(scan) for alter, scan in zip(ALTERATIONS.values(), scans, strict=True)]
    groups = groups_of(scans + copies)
    expected = {name: f"{i:02}" for i, name in enumerate(ALTERATIONS)}
    assert dict(zip(ALTERATIONS, groups[len(scans) :], strict=True)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_randomly_mirrored_and_resized_copies_form_one_group_per_scan(seed):
    rng = np.random.default_rng(seed)
    scans = [phantom(label, rng)[0] for label in ("benign", "malignant", "normal", "normal")]
    copies = [random_copy(scan, rng) for scan in scans * 3]
    assert groups_of(copies) == ["00", "01", "02", "03"] * 3


def test_two_crowds_of_identical_copies_still_find_each_other():
    rng = np.random.default_rng(3)
    scan, *others = (phantom("benign", rng)[0] for _ in range(6))
    groups = groups_of([scan] * 8 + [scan[30:, 40:]] * 8 + others)
    assert set(groups[:16]) == {"00"} and len(set(groups)) == 6


def test_an_exports_names_pair_its_copies_with_each_other_and_the_original():
    labels = {
        "train/benign-1-_png.rf.0a1b.jpg": "benign",
        "valid/benign-1-_png_jpg.rf.2c3d.jpg": "benign",
        "originals/Benign (1).png": "benign",
        "train/benign-11-_png.rf.4e5f.jpg": "benign",
        "train/7_png.rf.6a7b.jpg": "benign",
        "train/7_png.rf.8c9d.jpg": "malignant",
        "left/8.png": "benign",
        "right/8.png": "benign",
    }
    assert pairs_by_name(list(labels), list(labels.values())) == [(0, 1), (0, 2)]


def test_prepare_groups_mirror_images_and_an_exports_namesakes(tmp_path):
    rng = np.random.default_rng(4)
    a, b, c, d = (phantom("normal", rng)[0] for _ in range(4))
    scans = {"a": a, "a2": np.fliplr(a), "b_png.rf.01ab": b, "b_png.rf.23cd": c, "d": d}
    for name, scan in scans.items():
        write_png(tmp_path / f"scans/normal/{name}.png", scan)
    dataset = prepare(tmp_path / "scans", tmp_path / "set", PrepareFlags(test_only=True))
    assert dataset.manifest["group"].factorize()[0].tolist() == [0, 0, 1, 1, 2]
