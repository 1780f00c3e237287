import itertools
import multiprocessing
import shutil

import cv2
import numpy as np
import pytest
import torch
from mmdet.apis import inference_detector, init_detector
from mmengine.registry import DefaultScope
from mmseg.apis import inference_model, init_model
from support import predictions

import mmbus
from mmbus.errors import MmbusError
from mmbus.io.images import read_scan, write_png
from mmbus.io.masks import read_mask


def boxes(prediction):
    return np.array([lesion.box for lesion in prediction.candidates])


def test_a_path_an_array_the_test_loop_and_mmdets_api_agree(
    detector, detector_test, data, tmp_path
):
    predict = mmbus.load(shutil.copy(detector / "best.pth", tmp_path))
    image = data.part(2, "test")[0].image
    tested = [lesion["box"] for lesion in predictions(detector_test)[0]["candidates"]]
    assert tested
    np.testing.assert_allclose(boxes(predict(image)), tested, atol=1e-3)

    colour = np.dstack([read_scan(image), read_scan(image) // 2, read_scan(image) // 4])
    write_png(tmp_path / "colour.png", colour)
    expected = boxes(predict(tmp_path / "colour.png"))
    np.testing.assert_allclose(boxes(predict(colour)), expected, atol=1e-3)
    model = init_detector(
        mmbus.config_path("dfaster_demo"), str(detector / "best.pth"), device="cpu"
    )
    for given in (str(tmp_path / "colour.png"), cv2.cvtColor(colour, cv2.COLOR_RGB2BGR)):
        found = inference_detector(model, given).pred_instances.bboxes
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_loading_draws_no_weights_that_the_checkpoint_replaces(pair):
    before = torch.get_rng_state()
    mmbus.load(pair[0] / "seg")
    assert torch.equal(torch.get_rng_state(), before)


def test_a_forked_process_predicts_with_its_parents_model(detector, data):
    predict, scan = mmbus.load(detector), data.records[0].image
    expected = boxes(predict(scan))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_allclose(boxes(predict(scan)), expected, atol=1e-3),
        daemon=True,
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_pair_is_one_model(pair, data):
    run, tested = pair
    found, expected = mmbus.load(run)(data.part(1, "test")[0].image), predictions(tested)[0]
    assert np.array_equal(found.mask, read_mask(tested / expected["mask"]))
    assert found.p_malignant == pytest.approx(expected["p_malignant"], abs=1e-5)


def test_all_families_work_in_any_order_and_leave_the_scope_alone(detector, pair, data):
    runs, scan = [detector, pair[0] / "seg", pair[0]], data.records[0].image
    with DefaultScope.overwrite_default_scope("mmengine"):
        answers = set()
        for order in itertools.permutations(runs):
            models = {run: mmbus.load(run) for run in order}
            det, seg, both = (models[run](scan) for run in runs)
            answers.add((det.candidates[0].score, int(seg.mask.sum()), both.p_malignant))
        assert len(answers) == 1
        assert DefaultScope.get_current_instance().scope_name == "mmengine"


def test_the_stock_apis_survive_each_others_scope(detector, pair, data):
    scan, seg = str(data.records[0].image), pair[0] / "seg"
    segmenter = init_model(str(seg / "seg.py"), str(seg / "best.pth"), device="cpu")
    finder = init_detector(
        str(detector / "dfaster_demo.py"), str(detector / "best.pth"), device="cpu"
    )
    mask = inference_model(segmenter, scan).pred_sem_seg.data[0].numpy()
    assert np.array_equal(mask, mmbus.load(seg)(scan).mask)
    init_model(str(seg / "seg.py"), device="cpu")
    assert len(inference_detector(finder, scan).pred_instances)


def test_wrong_input_gets_a_message(detector, pair, data):
    with pytest.raises(MmbusError, match="must be uint8"):
        mmbus.load(detector)(np.zeros((8, 8), np.float32))
    with pytest.raises(MmbusError, match="Load the whole UCapsNet"):
        mmbus.load(pair[0] / "cls")(data.records[0].image)
