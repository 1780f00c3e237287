import cases
import commands
import measure
import predicting
import pytest
import torch
from counts import head_work
from support import build, detection_sample

from mmbus.cli.main import COMMANDS
from mmbus.engine.settings import load_config
from mmbus.export import agreement
from mmbus.models.stock import to_stock


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmark")
    cases.make_data(folder, 30)
    return folder


@pytest.mark.parametrize("family", cases.CONFIGS)
def test_both_sides_of_every_family_do_the_same_work(family, folder, monkeypatch):
    monkeypatch.setattr(measure, "MIN_SECONDS", 0)
    monkeypatch.setitem(cases.CONFIGS, "dfaster", "dfaster_demo")
    monkeypatch.setitem(cases.CONFIGS, "unet", "ucapsnet_seg_demo")
    flops = {
        (job, side): measure.measure(family, job, 64, 2, side, folder)["flops"]
        for job in ("train", "test")
        for side in ("stock", "mmbus")
    }
    assert flops["test", "mmbus"] == pytest.approx(flops["test", "stock"], rel=0.05)
    # The detector's sparse RPN does a little other arithmetic than the stock one.
    assert flops["train", "mmbus"] == pytest.approx(flops["train", "stock"], rel=0.25)
    with_backward = flops["train", "mmbus"] / flops["test", "mmbus"]
    assert with_backward > 2
    assert with_backward < 4 or torch.__version__ < (2, 6)  # 2.1 overcounts the U-Net's


@pytest.mark.parametrize("family", ["dfaster", "ucapsnet"])
def test_prediction_can_be_measured_on_both_sides(family, folder, monkeypatch):
    monkeypatch.setattr(predicting, "SCANS", 4)
    monkeypatch.setitem(cases.CONFIGS, "dfaster", "dfaster_demo")
    monkeypatch.setitem(cases.CONFIGS, "unet", "ucapsnet_seg_demo")
    for limit in ("EXACT", "INT8"):
        monkeypatch.setattr(agreement, limit, 1)  # as make_models does, but undone afterwards
    predicting.make_models(family, folder)

    outputs = []

    def one_second(work):
        outputs.append(work())
        return 1.0

    monkeypatch.setattr(predicting, "_seconds", one_second)
    for route in ("stock", "mmbus"):
        assert predicting.measure(family, route, folder) == {"one": 1 / 4, "seconds": 1 / 4}
        singly, together = outputs[-2:]
        assert len(singly) == len(together) == 4


def test_every_command_is_timed():
    timed = {words.split()[0] for words in commands.COMMANDS.values()}
    assert timed | {"demo"} == COMMANDS.keys()


def test_the_heads_seldom_wait_for_the_device():
    settings = load_config("dfaster_demo").model
    samples = [detection_sample([[10, 10, 60, 40]], [0], (96, 128)) for _ in range(4)]
    fast, stock = (
        head_work(build(each), torch.randn(4, 3, 96, 128), samples)
        for each in (settings, to_stock(settings))
    )
    assert (
        fast.synchronisations == 4 + 2
    )  # NMS per image, and a check in each of mmdet's box losses
    assert stock.synchronisations > 100
