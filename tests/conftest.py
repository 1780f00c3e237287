import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import mmbus.plugin  # noqa: F401
from mmbus.data.phantoms import write_phantoms
from mmbus.engine.settings import load_config
from mmbus.export.exporter import ExportFlags, export
from mmbus.prepare.build import prepare
from mmbus.workflows import testing
from mmbus.workflows.training import TrainFlags, train
from mmbus.workflows.ucapsnet import train_pipeline


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """Phantoms in BUSI's layout. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("source") / "scans"
    write_phantoms(folder, {"benign": 20, "malignant": 20, "normal": 10})
    return folder


@pytest.fixture(scope="session")
def data(source, tmp_path_factory):
    return prepare(source, tmp_path_factory.mktemp("data") / "phantoms")


@pytest.fixture(scope="session")
def detector(data, tmp_path_factory):
    """The run of a tiny D-Faster R-CNN, on fold 2."""
    cfg = load_config("dfaster_demo", {"train_cfg.max_epochs": 10, "param_scheduler.0.end": 10})
    return train(cfg, TrainFlags(data.root, fold=2, work_dir=tmp_path_factory.mktemp("detector")))


@pytest.fixture(scope="session")
def detector_test(detector):
    cfg = load_config("dfaster_demo")
    return testing.test(cfg, detector, testing.TestFlags(show_dir="pictures"))


@pytest.fixture(scope="session")
def pair(data, tmp_path_factory):
    """The run of a tiny cross-fitted UCapsNet on fold 1, and the folder of its test."""
    cfg = load_config("ucapsnet_demo", {"cross_fit": True, "cls.train_cfg.max_epochs": 2})
    flags = TrainFlags(data.root, fold=1, work_dir=tmp_path_factory.mktemp("pair"))
    return train_pipeline(cfg, flags)


@pytest.fixture(scope="session")
def exported_pair(pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    export(pair[0], folder, ExportFlags())
    return folder


@pytest.fixture(scope="session")
def lesionnet(data, tmp_path_factory):
    """The run of a tiny LesionNet on fold 1, and the folder of its test."""
    flags = TrainFlags(data.root, fold=1, work_dir=tmp_path_factory.mktemp("lesionnet"))
    run = train(load_config("lesionnet_demo"), flags)
    return run, testing.test(load_config("lesionnet_demo"), run, testing.TestFlags())


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A copy of what the first release wrote, as the current folder. It has trained models."""
    folder = shutil.copytree(Path(__file__).parent / "stored/format1", tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="session")
def busi():
    """The folder with Dataset_BUSI_with_GT and the published dataset_comment_list.csv."""
    if "MMBUS_BUSI" not in os.environ:
        pytest.skip("MMBUS_BUSI does not name the real data")
    return Path(os.environ["MMBUS_BUSI"])
