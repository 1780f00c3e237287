"""``make test-gpu``: the headline models on CUDA, from random weights, on phantoms.

``make test`` does not collect this file. With ``MMBUS_REHEARSE=1`` it runs the demo models on
any device, which checks only this file's own steps.
"""

import copy
import os

import pytest
import torch
from mmengine.device import get_device
from support import figures, predictions, training_batch

from mmbus.cli.main import main
from mmbus.compat.device import describe_device
from mmbus.engine.settings import load_config, parse_options
from mmbus.models.heads import sampling
from mmbus.models.weights import read_checkpoint

REHEARSAL = bool(os.environ.get("MMBUS_REHEARSE"))
EPOCHS = 6 if REHEARSAL else 16
# The options that keep each model offline, and short.
OPTIONS = {
    "dfaster": [
        "model.backbone.first.init_cfg=None",
        "model.backbone.second.init_cfg=None",
        "param_scheduler.0.end=10",
    ],
    "lesionnet": ["model.backbone.init_cfg=None", "param_scheduler.0.end=10"],
    "ucapsnet_seg": ["train_dataloader.batch_size=4"],
    "ucapsnet_cls": ["model.backbone.init_cfg=None", "train_dataloader.batch_size=4"],
}


@pytest.fixture(scope="session", autouse=True)
def _gpu():
    if get_device() != "cuda" and not REHEARSAL:
        pytest.exit(f"These checks need CUDA, but the device is {describe_device()}.", 1)


def config(name):
    return f"{name}_demo" if REHEARSAL and name != "ucapsnet_cls" else f"{name}_busi"


def short(name, epochs):
    """Validate and save at the end only: the detector's checkpoint has over a gigabyte."""
    keys = "train_cfg.max_epochs", "train_cfg.val_interval", "default_hooks.checkpoint.interval"
    return OPTIONS[name] + [f"{key}={epochs}" for key in keys]


def train(family, data, run, epochs, *flags):
    if family == "ucapsnet":
        options = ["cross_fit=False"]
        options += [f"seg.{option}" for option in short("ucapsnet_seg", EPOCHS)]
        options += [f"cls.{option}" for option in short("ucapsnet_cls", epochs)]
    else:
        options = short(family, epochs)
    places = "--data", data.root, "--work-dir", run
    mmbus("train", config(family), *places, *flags, "--cfg-options", *options)
    return read_checkpoint(run / ("cls/last.pth" if family == "ucapsnet" else "last.pth"))


def mmbus(*words):
    main([str(word) for word in words])


def same_lots(match):
    lots = torch.rand(match.shape, generator=torch.Generator().manual_seed(0))
    return lots.to(match.device)


@pytest.mark.parametrize("name", OPTIONS)
def test_the_loss_agrees_with_the_cpus(name, data, monkeypatch):
    monkeypatch.setattr(sampling, "draw_lots", same_lots)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    model, batch = training_batch(load_config(config(name), parse_options(OPTIONS[name])), data)
    model.init_weights()
    for module in model.modules():
        if "Drop" in type(module).__name__:
            module.eval()

    def losses(device):
        model.to(device)
        inputs = model.data_preprocessor(copy.deepcopy(batch), training=True)
        _, logged = model.parse_losses(model(**inputs, mode="loss"))
        return {key: value.item() for key, value in logged.items() if "loss" in key}

    on_cpu = losses("cpu")
    assert on_cpu["loss"] > 0
    # Rounding can reorder a detector's proposals, and so change a few of its samples.
    assert losses(get_device()) == pytest.approx(on_cpu, rel=0.02, abs=1e-3)


@pytest.mark.parametrize("family", ["dfaster", "lesionnet", "ucapsnet"])
def test_mixed_precision_trains(family, data, tmp_path):
    """A loss that is not finite stops the run. A gradient that overflows only skips its step."""
    last = train(family, data, tmp_path, EPOCHS, "--amp")
    steps_taken = max(state["step"] for state in last["optimizer"]["state"].values())
    assert steps_taken > last["meta"]["iter"] / 2


@pytest.mark.parametrize("family", ["dfaster", "lesionnet", "ucapsnet"])
def test_a_model_trains_resumes_tests_predicts_and_exports(family, data, tmp_path):
    run = tmp_path / "run"
    first = train(family, data, run, EPOCHS)["meta"]
    resumed = train(family, data, run, EPOCHS + 1, "--resume")["meta"]
    assert (first["epoch"], resumed["epoch"]) == (EPOCHS, EPOCHS + 1)

    mmbus("test", run / f"{config(family)}.py", run, "--work-dir", tmp_path / "tested")
    assert figures(tmp_path / "tested")["ap50"] > 0
    mmbus("export", run, "--out", tmp_path / "export")  # it stops if it differs from PyTorch
    tested = predictions(tmp_path / "tested")
    for model in (run, tmp_path / "export"):
        out = tmp_path / f"predicted_{model.name}"
        mmbus("predict", data.root, "--fold", 0, "--model", model, "--out", out)
        found = [image["p_malignant"] for image in predictions(out)]
        assert found == pytest.approx([image["p_malignant"] for image in tested], abs=0.02)
