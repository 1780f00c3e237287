"""What the first release wrote still opens, with the same results."""

import json

import numpy as np
import pytest
import torch
from support import figures, predictions

from mmbus.cli.main import main
from mmbus.data.dataset import Dataset
from mmbus.engine.provenance import provenance
from mmbus.io.images import read_scan
from mmbus.models.weights import read_checkpoint

FAMILIES = ["detector", "lesionnet", "ucapsnet"]
CONFIGS = {
    "detector": "detector/dfaster_demo.py",
    "lesionnet": "lesionnet/lesionnet_demo.py",
    "ucapsnet": "ucapsnet/ucapsnet_demo.py",
}
HEADLINE = ["ap", "ap50", "ap75", "image_sensitivity", "dice", "auc", "accuracy", "sensitivity"]


def mmbus(command):
    main(command.split())


def assert_same_predictions(folder, expected, tolerance=2e-5):
    for new, old in zip(predictions(folder), predictions(expected), strict=True):
        for key in ("id", "result", "p_malignant", "threshold"):
            assert new[key] == pytest.approx(old[key], abs=tolerance)
        for lesion, before in zip(new["lesions"], old["lesions"], strict=True):
            assert lesion["box"] == pytest.approx(before["box"], abs=0.01)
            for key in ("label", "score", "p_malignant"):
                assert lesion[key] == pytest.approx(before[key], abs=10 * tolerance)
        if old["mask"]:
            changed = read_scan(folder / new["mask"]) != read_scan(expected / old["mask"])
            assert changed.sum() <= 2


def assert_same_figures(folder, expected):
    new, old = figures(folder), figures(expected)
    for name in set(HEADLINE) & old.keys():
        assert new[name] == pytest.approx(old[name], abs=1e-3), name


def test_the_data_set_keeps_its_scans_lesions_and_folds(stored):
    dataset = Dataset("data")
    assert len(dataset.records) == 40 and dataset.folds == [0, 1, 2, 3, 4]
    tested = [image["id"] for image in predictions(stored / "predictions/detector")]
    assert [record.id for record in dataset.part(1, "test")] == tested
    for record in dataset.records:
        rows, columns = np.nonzero(record.mask())
        if record.label == "normal":
            assert not len(rows) and not len(record.boxes)
        else:
            box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert record.boxes.tolist() == [box]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("folder", [".", "exports"])
def test_checkpoints_and_exports_predict_as_before(folder, family, stored):
    mmbus(f"predict data --fold 1 --model {folder}/{family} --out out")
    assert_same_predictions(stored / "out", stored / "predictions" / family)


def test_keys_that_were_ignored_in_training_stay_ignored(stored):
    checkpoint = read_checkpoint("ucapsnet/best.pth")
    segmenter = checkpoint["meta"]["mmbus"]["config"]["model"]["segmenter"]["model"]
    segmenter["decode_head"]["act_cfg"] = dict(type="Sigmoid")
    segmenter["data_preprocessor"]["std"] = [1.0, 1.0, 1.0]
    torch.save(checkpoint, "ucapsnet/best.pth")
    mmbus("predict data --fold 1 --model ucapsnet --out out")
    assert_same_predictions(stored / "out", stored / "predictions/ucapsnet")


def test_an_int8_export_predicts_as_before(stored):
    mmbus("predict data --fold 1 --model exports/lesionnet_int8 --out out")
    assert_same_predictions(stored / "out", stored / "predictions/lesionnet_int8", 1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_predictions_score_as_before(family, stored):
    mmbus(f"score data predictions/{family}/predictions.json --fold 1 --out out")
    assert_same_figures(stored / "out", stored / "scores" / family)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_run_tests_as_before_with_its_saved_config(family, stored):
    mmbus(f"test {CONFIGS[family]} {family} --work-dir out")
    assert_same_figures(stored / "out", stored / "scores" / family)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_checkpoint_still_refuses_its_training_scans(family, stored):
    with pytest.raises(SystemExit, match="trained on"):
        mmbus(f"test {CONFIGS[family]} {family} --fold 0 --work-dir out")


def test_a_run_resumes(stored):
    options = "--cfg-options train_cfg.max_epochs=37"
    mmbus(f"train {CONFIGS['lesionnet']} --work-dir lesionnet --resume {options}")
    checkpoint = read_checkpoint("lesionnet/last.pth")
    assert checkpoint["meta"]["iter"] == 37 * 7
    assert len(provenance(checkpoint)["trained_on"]) == 28


def test_stage_two_trains_on_stored_masks(stored):
    options = "masks=ucapsnet/masks model.backbone.init_cfg=None model.head.filters=8"
    options += " train_cfg.max_epochs=1 train_dataloader.num_workers=0"
    mmbus(f"train ucapsnet_cls_busi --data data --fold 1 --work-dir out --cfg-options {options}")
    assert len(provenance(read_checkpoint("out/best.pth"))["trained_on"]) == 22


def test_the_masks_command_makes_the_same_masks(stored):
    mmbus("masks ucapsnet/seg --out out")
    old, new = stored / "ucapsnet/masks", stored / "out"
    scans = json.loads((old / "masks.json").read_text())["scans"]
    assert len(scans) == 32
    assert json.loads((new / "masks.json").read_text())["scans"] == scans
    for scan in scans.values():
        assert (read_scan(new / scan["mask"]) != read_scan(old / scan["mask"])).sum() <= 2


def test_the_export_command_keeps_a_checkpoints_results(stored):
    mmbus("export lesionnet --out exported")
    mmbus("predict data --fold 1 --model exported --out out")
    assert_same_predictions(stored / "out", stored / "predictions/lesionnet")
