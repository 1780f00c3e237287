from pathlib import Path

import numpy as np
import pytest
from alterations import ALTERATIONS, annotated, random_copy

from mmbus.data.fingerprints import Fingerprints, fingerprint
from mmbus.data.phantoms import phantom
from mmbus.data.training_scans import TrainingScans
from mmbus.io.images import write_png
from mmbus.prepare.build import PrepareFlags, prepare

BLANK = np.zeros((50, 60), np.uint8)


def phantoms(count, seed):
    rng = np.random.default_rng(seed)
    return [phantom(("benign", "malignant", "normal")[i % 3], rng)[0] for i in range(count)]


@pytest.fixture(scope="module")
def scans():
    return phantoms(12, seed=0)


@pytest.fixture(scope="module")
def known(scans):
    return Fingerprints([fingerprint(scan) for scan in scans])


@pytest.mark.parametrize("name", ALTERATIONS)
def test_a_fingerprint_survives(name, scans, known):
    assert all(known.has_copy(ALTERATIONS[name](scan)) for scan in scans[:3])


@pytest.mark.parametrize("seed", range(3))
def test_randomly_mirrored_and_resized_copies_are_recognised(seed, scans, known):
    rng = np.random.default_rng(seed)
    assert all(known.has_copy(random_copy(scan, rng)) for scan in scans)


def test_other_scans_are_not_copies_though_they_share_a_caption(scans):
    known = Fingerprints([fingerprint(annotated(scan)) for scan in scans])
    assert not any(known.has_copy(annotated(scan)) for scan in phantoms(12, seed=1))


def test_a_blank_scan_matches_nothing(scans, known):
    assert not known.has_copy(BLANK)
    assert not Fingerprints([fingerprint(BLANK)]).has_copy(scans[0])
    assert Fingerprints([fingerprint(BLANK), fingerprint(scans[0])]).has_copy(scans[0])


def test_a_fingerprint_is_small(scans):
    assert max(len(fingerprint(scan)) for scan in scans) <= 892


def test_a_stored_fingerprint_still_matches_its_scan(scans):
    stored = (Path(__file__).parent / "fingerprint.txt").read_text()
    assert Fingerprints([stored]).agreements(scans[0])[0] > 0.9


@pytest.mark.parametrize(("split", "count"), [("folds", 2), ("paper", 1)])
def test_only_the_papers_split_tolerates_its_own_duplicates(split, count, scans, tmp_path):
    for number, scan in enumerate([scans[0], np.fliplr(scans[0]), *scans[1:]]):
        write_png(tmp_path / f"scans/normal/{number}.png", scan)
    first, *rest = prepare(tmp_path / "scans", tmp_path / "set", PrepareFlags(split=split)).records
    trained_on = TrainingScans().adding({first.hash: first.image})
    assert len(trained_on.hashes_with_copies({r.hash: r.image for r in rest})) == count


def test_a_model_without_fingerprints_is_known_by_its_hashes():
    trained_on = TrainingScans.read({"trained_on": ["00a1"]})
    assert trained_on.hashes_with_copies({"00b2": Path("never read.png")}) == {"00a1"}
