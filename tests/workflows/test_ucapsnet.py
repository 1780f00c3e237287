import shutil

import numpy as np
import pytest
import torch
from support import figures, logged_figures, predictions, run_stock_tool

from mmbus.datasets import MaskedScanDataset
from mmbus.datasets.stage_masks import StageMasks
from mmbus.engine.settings import load_config
from mmbus.errors import MmbusError
from mmbus.io.files import read_json, write_json
from mmbus.io.masks import read_mask
from mmbus.models.weights import read_checkpoint
from mmbus.workflows import testing
from mmbus.workflows.masks import make_masks
from mmbus.workflows.training import TrainFlags, train
from mmbus.workflows.ucapsnet import assemble, train_pipeline


def stage_test(run, stage, **flags):
    return testing.test(
        load_config(run / stage / f"{stage}.py"), run / stage, testing.TestFlags(**flags)
    )


def test_with_cross_fitting_every_mask_is_held_out(pair, data):
    masks = StageMasks(pair[0] / "masks")
    assert all(masks.is_held_out(record) for record in data.records if record.label != "normal")
    assert {masks.scans[r.hash]["model"] for r in data.part(1, "test") if r.boxes.size} == {0}


def test_the_pair_gives_what_its_stages_give_alone(pair, data):
    run, tested = pair
    assert figures(tested)["dice"] > 0.5 and not read_json(tested / "metrics.json")["notes"]
    stages = figures(stage_test(run, "seg")) | figures(stage_test(run, "cls"))
    stages = {name: value for name, value in stages.items() if value is not None}
    assert {name: figures(tested)[name] for name in stages} == pytest.approx(stages, abs=1e-4)
    threshold = read_checkpoint(run / "cls/best.pth")["meta"]["threshold"]
    assert {image["threshold"] for image in predictions(tested)} == {threshold} != {None}
    alone = {image["id"]: image["p_malignant"] for image in predictions(stage_test(run, "cls"))}
    for image in predictions(tested):
        assert read_mask(tested / image["mask"]).shape == (image["height"], image["width"])
        if image["id"] in alone:
            assert image["p_malignant"] == pytest.approx(alone[image["id"]], abs=1e-4)


@pytest.mark.parametrize(("library", "stage"), [("mmseg", "seg"), ("mmpretrain", "cls")])
def test_each_stage_runs_under_its_librarys_own_tool(library, stage, pair, tmp_path):
    run, tested = pair
    words = run / stage / f"{stage}.py", run / stage / "best.pth", "--work-dir", tmp_path
    run_stock_tool(library, "test.py", words)
    key = "dice" if stage == "seg" else "auc"
    assert logged_figures(tmp_path)[key] == pytest.approx(figures(tested)[key])


def test_masks_of_a_unet_that_saw_the_test_scans_are_refused(pair, data):
    with pytest.raises(MmbusError, match="trained on the scan or its duplicate"):
        masks = make_masks([pair[0] / "seg"], pair[0] / "in_sample")
        MaskedScanDataset(masks=str(masks), data_root=str(data.root), fold=0, part="test")
    assert len(MaskedScanDataset(masks=str(masks), data_root=str(data.root), fold=1, part="train"))
    with pytest.raises(MmbusError, match="--overwrite"):
        make_masks([pair[0] / "seg"], masks)


def test_stage_two_alone_says_how_to_make_masks_and_then_finds_them(pair, data, tmp_path):
    root = shutil.copytree(data.root, tmp_path / "data")
    flags = TrainFlags(root, fold=1, work_dir=tmp_path / "run")
    options = {"model.backbone.init_cfg": None, "model.head.filters": 8, "train_cfg.max_epochs": 1}
    options["train_dataloader.num_workers"] = 0
    with pytest.raises(MmbusError, match="mmbus masks RUN"):
        train(load_config("ucapsnet_cls_busi", options), flags)
    make_masks([pair[0] / "seg"], data=root)
    assert (train(load_config("ucapsnet_cls_busi", options), flags) / "best.pth").exists()


def test_empty_masks_are_left_out_of_training_only(pair, data, tmp_path):
    masks = shutil.copytree(pair[0] / "masks", tmp_path / "masks")
    index = read_json(masks / "masks.json")
    for part in ("train", "test"):
        index["scans"][data.part(1, part)[0].hash]["empty"] = True
    write_json(masks / "masks.json", index)
    for part, kept in (("train", False), ("test", True)):
        dataset = MaskedScanDataset(masks=str(masks), data_root=str(data.root), fold=1, part=part)
        assert (dataset.get_data_info(0)["img_id"] == data.part(1, part)[0].id) == kept


def test_a_scan_in_which_stage_one_finds_nothing_is_not_called_benign(pair, tmp_path):
    checkpoint = read_checkpoint(pair[0] / "best.pth")
    checkpoint["state_dict"]["segmenter.model.decode_head.conv_seg.bias"].fill_(-1e4)
    torch.save(checkpoint, tmp_path / "blind.pth")
    cfg = assemble(load_config("ucapsnet_demo"))
    folder = testing.test(cfg, tmp_path / "blind.pth", testing.TestFlags(show_dir="pictures"))
    assert (figures(folder)["no_lesion_found"], figures(folder)["accuracy"]) == (1, 0)
    assert {image["p_malignant"] for image in predictions(folder)} == {None}


def test_a_pipeline_resumes_where_it_stopped(pair, tmp_path):
    run = shutil.copytree(pair[0], tmp_path / "run")
    for name in ("masks", "cls", "seg_inner1", "test"):
        shutil.rmtree(run / name)
    (run / "best.pth").unlink()
    config, written = run / "ucapsnet_demo.py", (run / "seg/last.pth").stat().st_mtime_ns
    with pytest.raises(MmbusError, match="--resume"):
        train_pipeline(load_config(config), TrainFlags(work_dir=run))
    _, tested = train_pipeline(load_config(config), TrainFlags(work_dir=run, resume="auto"))
    assert (run / "seg/last.pth").stat().st_mtime_ns == written
    np.testing.assert_equal(figures(tested), figures(pair[1]))


def test_an_option_without_its_stage_is_refused():
    with pytest.raises(MmbusError, match=r"seg\.train_cfg or cls\.train_cfg"):
        assemble(load_config("ucapsnet_busi", {"train_cfg.max_epochs": 1}))
