import cv2
import numpy as np

from mmbus.data.phantoms import phantom
from mmbus.prepare.duplicates import Signature, find_pairs
from mmbus.prepare.groups import join


def find_groups(signatures, hashes):
    return join(hashes, find_pairs(signatures))


def groups_of(scans):
    return find_groups(
        [Signature.of(scan) for scan in scans], [f"{i:02}" for i in range(len(scans))]
    )


def annotated(scan):
    scan = cv2.putText(scan.copy(), "RT UOQ 3CM", (20, 160), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    return cv2.drawMarker(scan, (90, 70), 255, markerSize=12, thickness=2)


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
