"""A model is never scored on copies of its training scans, whichever way they reach it."""

import cv2
import numpy as np
import pytest
from PIL import Image

from mmbus.data.phantoms import phantom
from mmbus.data.training_scans import TrainingScans
from mmbus.datasets.stage_masks import StageMasks
from mmbus.engine.provenance import provenance
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.export.exporter import ExportFlags, export
from mmbus.io.files import read_json
from mmbus.io.images import read_scan, write_png
from mmbus.models.onnx_weights import read_export
from mmbus.models.weights import read_checkpoint
from mmbus.prepare.build import PrepareFlags, prepare
from mmbus.workflows import testing
from mmbus.workflows.masks import make_masks
from mmbus.workflows.predicting import PredictFlags, predict
from mmbus.workflows.scoring import ScoreFlags, score
from mmbus.workflows.training import TrainFlags, train

COPIES = 4


def altered(pixels):
    return cv2.resize(pixels[8:, :14:-1], (160, 160), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def copies(data, tmp_path_factory):
    """Cropped, mirrored, squashed JPEG copies of training scans of fold 1, and two new scans."""
    folder, rng = tmp_path_factory.mktemp("copies"), np.random.default_rng(99)
    records = [record for record in data.part(1, "train") if record.label != "normal"]
    scans = {f"copy{n}": (read_scan(r.image), r.mask()) for n, r in enumerate(records[:COPIES])}
    scans |= {f"new{n}": phantom("benign", rng) for n in range(2)}
    for name, (scan, mask) in scans.items():
        write_png(folder / f"scans/benign/{name}_mask.png", altered(mask.astype(np.uint8)) > 0)
        Image.fromarray(altered(scan)).save(folder / f"scans/benign/{name}.jpg")
    return prepare(folder / "scans", folder / "set", PrepareFlags(test_only=True))


@pytest.fixture(scope="module")
def exported(lesionnet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    export(lesionnet[0], folder, ExportFlags())
    return folder


@pytest.fixture(scope="module")
def predicted(exported, copies, tmp_path_factory):
    folder = tmp_path_factory.mktemp("predicted")
    predict([copies.root], folder, PredictFlags(model=[str(exported)]))
    return folder


def test_a_checkpoint_has_a_fingerprint_of_each_training_scan(lesionnet, data):
    trained_on = TrainingScans.read(provenance(read_checkpoint(lesionnet[0] / "last.pth")))
    assert set(trained_on.fingerprints) == {record.hash for record in data.part(1, "train")}


def test_testing_on_copies_is_refused(lesionnet, copies, tmp_path):
    flags = testing.TestFlags(data=copies.root, work_dir=tmp_path)
    with pytest.raises(MmbusError, match=f"trained on {COPIES} of the 6 test scans"):
        testing.test(load_config("lesionnet_demo"), lesionnet[0], flags)


def test_fine_tuning_refuses_to_validate_on_copies_of_what_it_inherits(lesionnet, data, tmp_path):
    for record in data.part(1, "train"):
        name = f"scans/{record.label}/{record.id}"
        write_png(tmp_path / f"{name}.png", np.fliplr(read_scan(record.image)))
        write_png(tmp_path / f"{name}_mask.png", np.fliplr(record.mask()))
    mirrored = prepare(tmp_path / "scans", tmp_path / "set")
    cfg = load_config("lesionnet_demo", {"load_from": str(lesionnet[0] / "last.pth")})
    with pytest.raises(MmbusError, match=r"trained on (\d+) of the \1 validation scans"):
        train(cfg, TrainFlags(mirrored.root, fold=0, work_dir=tmp_path / "run"))


def test_stage_1_masks_of_copies_are_not_held_out(lesionnet, copies, tmp_path):
    masks = StageMasks(make_masks([lesionnet[0]], tmp_path / "masks", copies.root))
    held_out = [record.id for record in copies.records if masks.is_held_out(record)]
    assert held_out == ["benign_new0", "benign_new1"]


@pytest.mark.parametrize("given", ["", "predictions.json", "masks"])
def test_scoring_predictions_of_copies_is_refused(given, predicted, copies, tmp_path):
    with pytest.raises(MmbusError, match=f"trained on {COPIES} of these scans"):
        score(copies.root, predicted / given, tmp_path, ScoreFlags())


def test_scoring_makes_the_check_that_a_test_was_told_to_skip(lesionnet, copies, tmp_path):
    cfg = load_config("lesionnet_demo", {"default_hooks.provenance.allow_seen": True})
    flags = testing.TestFlags(data=copies.root, work_dir=tmp_path / "test")
    folder = testing.test(cfg, lesionnet[0], flags)
    for given in ("predictions.json", "masks"):
        with pytest.raises(MmbusError, match=f"trained on {COPIES} of these scans"):
            score(copies.root, folder / given, tmp_path / "scores", ScoreFlags())


def test_an_export_keeps_the_fingerprints_for_predicting_and_fine_tuning(lesionnet, exported):
    trained_on = TrainingScans.read(provenance(read_checkpoint(lesionnet[0] / "last.pth")))
    assert TrainingScans.read(read_json(exported / "model.json")) == trained_on
    assert TrainingScans.read(provenance(read_export(exported))) == trained_on


def test_predictions_leave_out_the_fingerprints_that_ship(exported, copies, tmp_path, monkeypatch):
    monkeypatch.setattr("mmbus.data.training_scans.WEIGHTS", exported)
    predict([copies.root], tmp_path / "out", PredictFlags(model=[str(exported)]))
    assert read_json(tmp_path / "out/predictions.json")["fingerprints"] == {}
    with pytest.raises(MmbusError, match=f"trained on {COPIES} of these scans"):
        score(copies.root, tmp_path / "out", tmp_path / "scores", ScoreFlags())
