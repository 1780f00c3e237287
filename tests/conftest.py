import gc
import os
import random
import shutil
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from filelock import FileLock
from matplotlib.figure import Figure

import mmbus.plugin  # noqa: F401
from mmbus.data.dataset import Dataset
from mmbus.data.phantoms import write_phantoms
from mmbus.engine.settings import load_config
from mmbus.export.exporter import ExportFlags, export
from mmbus.prepare.build import prepare
from mmbus.workflows import testing
from mmbus.workflows.training import TrainFlags, train
from mmbus.workflows.ucapsnet import train_pipeline


def pytest_collection_modifyitems(items):
    # MMEngine collects garbage for every data set. Spare it the half second that modules take.
    gc.collect()
    gc.freeze()
    # The longest test goes first, so that no worker is left to finish it alone.
    items.sort(key=lambda item: item.path.name != "test_demo.py")


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)


@pytest.fixture(scope="session", autouse=True)
def _plots_drawn_once():
    """To fit its margins, Matplotlib draws a plot twice. Commands in subprocesses still do."""

    def with_fixed_margins(*args, layout=None, **kwargs):
        return Figure(*args, **kwargs)

    with patch("mmbus.report.plots.Figure", with_fixed_margins):
        yield


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Return a function that has ``make`` fill a named folder, once for all xdist workers.

    With MMBUS_TEST_CACHE=FOLDER, later calls of pytest find the folders there, and train nothing.
    """
    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        root = root.parent
    root = Path(os.environ.get("MMBUS_TEST_CACHE", root)).resolve() / "fixtures"
    root.mkdir(parents=True, exist_ok=True)

    def folder_of(name, make):
        folder, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                make(folder)
                done.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def own_copy(made_once, tmp_path_factory):
    """As ``made_once``, but each worker gets a copy, since testing a run writes into it."""

    def copy_of(name, make):
        copy = tmp_path_factory.mktemp(name)
        return shutil.copytree(made_once(name, make), copy, dirs_exist_ok=True)

    return copy_of


@pytest.fixture(scope="session")
def source(made_once):
    """Phantoms in BUSI's layout. Copy it before changing it."""
    counts = {"benign": 20, "malignant": 20, "normal": 10}
    return made_once("scans", lambda folder: write_phantoms(folder, counts))


@pytest.fixture(scope="session")
def data(source, made_once):
    return Dataset(made_once("phantoms", lambda folder: prepare(source, folder)))


@pytest.fixture(scope="session")
def detector(data, own_copy):
    """The run of a tiny D-Faster R-CNN, on fold 2."""

    def make(folder):
        options = {"train_cfg.max_epochs": 10, "param_scheduler.0.end": 10}
        train(load_config("dfaster_demo", options), TrainFlags(data.root, fold=2, work_dir=folder))

    return own_copy("detector", make)


@pytest.fixture(scope="session")
def detector_test(detector):
    cfg = load_config("dfaster_demo")
    return testing.test(cfg, detector, testing.TestFlags(show_dir="pictures"))


@pytest.fixture(scope="session")
def pair(data, own_copy):
    """The run of a tiny cross-fitted UCapsNet on fold 1, and the folder of its test."""

    def make(folder):
        cfg = load_config("ucapsnet_demo", {"cross_fit": True, "cls.train_cfg.max_epochs": 2})
        train_pipeline(cfg, TrainFlags(data.root, fold=1, work_dir=folder))

    run = own_copy("pair", make)
    return run, run / "test/best_phantoms_fold1"


@pytest.fixture(scope="session")
def exported_pair(pair, own_copy):
    return own_copy("export", lambda folder: export(pair[0], folder, ExportFlags()))


@pytest.fixture(scope="session")
def lesionnet(data, own_copy):
    """The run of a tiny LesionNet on fold 1, and the folder of its test."""

    def make(folder):
        train(load_config("lesionnet_demo"), TrainFlags(data.root, fold=1, work_dir=folder))
        testing.test(load_config("lesionnet_demo"), folder, testing.TestFlags())

    run = own_copy("lesionnet", make)
    return run, run / "test/last_phantoms_fold1"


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
