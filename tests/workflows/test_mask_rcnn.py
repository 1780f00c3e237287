"""mmdet's Mask R-CNN needs nothing but a config."""

import numpy as np
import pytest
from mmengine.registry import DATASETS, DefaultScope
from support import figures, predictions

import mmbus
from mmbus.data.lesions import Lesion
from mmbus.engine.settings import choose_data, load_config, walk
from mmbus.errors import MmbusError
from mmbus.export.exporter import ExportFlags, export
from mmbus.findings.predictions import Prediction
from mmbus.findings.serialiser import read_entry
from mmbus.report.drawing import COLOURS, panel
from mmbus.workflows import testing
from mmbus.workflows.training import TrainFlags, train

TINY = {
    "model.backbone": dict(depth=18, base_channels=8, init_cfg=None),
    "model.neck": dict(in_channels=[8, 16, 32, 64], out_channels=16),
    "model.rpn_head": dict(in_channels=16, feat_channels=16),
    "model.roi_head.bbox_roi_extractor.out_channels": 16,
    "model.roi_head.mask_roi_extractor.out_channels": 16,
    "model.roi_head.bbox_head": dict(in_channels=16, fc_out_channels=64),
    "model.roi_head.mask_head": dict(in_channels=16, conv_out_channels=16, num_convs=1),
    "model.train_cfg.rpn_proposal": dict(nms_pre=30, max_per_img=30),
    "model.train_cfg.rcnn.sampler.num": 24,
    "model.test_cfg.rpn": dict(nms_pre=30, max_per_img=15),
    "train_dataloader.num_workers": 0,
    "train_cfg": dict(max_epochs=12, val_interval=12),
    "optim_wrapper.optimizer.lr": 4e-3,
    "param_scheduler.0.end": 5,
}


def tiny():
    cfg = load_config("mask_rcnn_busi", TINY)
    for node in walk(cfg._cfg_dict):
        if "scale" in node:
            node["scale"] = (96, 96)
    return cfg


def test_it_trains_tests_and_predicts_with_masks_and_is_not_exported(data, tmp_path):
    run = train(tiny(), TrainFlags(data.root, fold=0, work_dir=tmp_path / "run"))
    folder = testing.test(tiny(), run, testing.TestFlags(show_dir="pictures"))
    assert figures(folder)["dice"] > 0.3

    entry = next(each for each in predictions(folder) if each["lesions"])
    record = next(each for each in data.records if each.id == entry["id"])
    _, tested = read_entry(entry, folder)
    for runs in ([run], [run, run]):
        result = mmbus.load(runs)(record.image)
        assert result.mask.any() and (result.mask != tested.read_mask()).mean() < 0.01
        assert result.lesions[0].area_px == result.lesions[0].mask.pixels.sum()

    with pytest.raises(MmbusError, match="would have no masks"):
        export(run, tmp_path / "exported", ExportFlags())


def test_the_data_set_gives_each_lesion_its_own_mask(data):
    cfg = tiny()
    choose_data(cfg, data.root, 0)
    load = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations", with_mask=True)]
    with DefaultScope.overwrite_default_scope("mmdet"):
        cached = [dict(type="Cached", transforms=load)]
        scan = DATASETS.build(dict(cfg.test_dataloader.dataset, pipeline=cached))[0]
        assert np.array_equal(scan["gt_masks"].masks, [data.part(0, "test")[0].mask()])

        load[1]["poly2mask"] = False
        with pytest.raises(MmbusError, match="poly2mask"):
            DATASETS.build(dict(cfg.test_dataloader.dataset, pipeline=load))


def test_a_finding_with_an_empty_mask_is_drawn_as_its_box():
    blank = np.zeros((60, 60), np.uint8)
    found = Prediction([Lesion([10, 10, 40, 40], 0.9, "malignant")], mask=blank > 0)
    assert (panel(blank, "", found, 60, captions=False) == COLOURS["malignant"]).all(2).any()
