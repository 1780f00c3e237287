import shutil
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from support import ONE_EPOCH

from mmbus.engine.provenance import provenance
from mmbus.engine.settings import choose_data, load_config, loader_settings
from mmbus.errors import MmbusError
from mmbus.models.weights import read_checkpoint
from mmbus.workflows.training import TrainFlags, train

ABSENT = {
    "model.backbone.second.init_cfg": dict(
        _delete_=True, type="StrictPretrained", checkpoint="absent.pth"
    )
}


@HOOKS.register_module(force=True)
class Sabotage(Hook):
    """In the second epoch, spoils a weight or dies while saving."""

    def __init__(self, how):
        self.how = how

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if self.how == "nan" and runner.epoch == 1:
            runner.model.roi_head.bbox_head.fc_cls.bias.data.fill_(torch.nan)

    def before_save_checkpoint(self, runner, checkpoint):
        if self.how == "kill" and checkpoint["meta"]["epoch"] == 2:
            raise KeyboardInterrupt


@pytest.fixture
def run(data, tmp_path):
    def start(options=None, **flags):
        cfg = load_config(
            "dfaster_demo", ONE_EPOCH | {"train_cfg.val_interval": 1} | (options or {})
        )
        return train(cfg, TrainFlags(**{"data": data.root, "work_dir": tmp_path / "run"} | flags))

    return start


def test_a_checkpoint_carries_its_data_and_normalisation(detector, data):
    checkpoint = read_checkpoint(detector / "best.pth")
    stamp = provenance(checkpoint)
    lesion_scans = [record for record in data.part(2, "train") if record.label != "normal"]
    assert stamp["trained_on"] == sorted(record.hash for record in lesion_scans)
    assert (stamp["fold"], stamp["data"], checkpoint["meta"]["seed"]) == (2, str(data.root), 0)
    mean = checkpoint["state_dict"]["data_preprocessor.mean"]
    assert mean.flatten().tolist() == pytest.approx(data.statistics(2)["mean"])
    assert "work_dir" not in Config.fromfile(detector / "dfaster_demo.py")


@pytest.mark.parametrize("as_options", [False, True])
def test_data_and_fold_reach_every_loader(as_options, data):
    cfg = load_config(
        "dfaster_busi", {"data_root": str(data.root), "fold": 3} if as_options else {}
    )
    cfg.train_dataloader.dataset = dict(type="RepeatDataset", dataset=cfg.train_dataloader.dataset)
    choose_data(cfg, *((None, None) if as_options else (data.root, 3)))
    found = [(each["data_root"], each["fold"]) for each in loader_settings(cfg.to_dict())]
    assert found == [(str(data.root), 3)] * 3


def test_the_default_folder_tells_runs_apart_and_is_not_overwritten(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = run(work_dir=None, fold=1, seed=7)
    assert folder == Path("work_dirs/dfaster_demo/phantoms_fold1_seed7")
    before = {path: path.read_bytes() for path in folder.glob("*.p*")}
    with pytest.raises(MmbusError, match="--resume"):
        run(work_dir=None, fold=1, seed=7)
    assert {path: path.read_bytes() for path in folder.glob("*.p*")} == before


def test_two_trainings_cannot_share_a_folder(run, tmp_path):
    (tmp_path / "run").mkdir()
    with FileLock(tmp_path / "run/.lock"), pytest.raises(MmbusError, match="Another process"):
        run()


def test_missing_weights_name_the_flag_and_leave_nothing_in_the_way(run):
    with pytest.raises(MmbusError, match=r"--cfg-options model\.backbone\.second\.init_cfg=None"):
        run(ABSENT)
    assert (run(ABSENT | {"model.backbone.second.init_cfg": None}) / "best.pth").exists()


@pytest.mark.parametrize("workers", [0, 2])
def test_a_killed_run_resumes_offline_to_the_same_weights_after_a_move(workers, run, tmp_path):
    three = {"train_cfg.max_epochs": 3, "train_dataloader.num_workers": workers}
    three["train_dataloader.dataset.indices"] = 12
    whole = read_checkpoint(run(three, fold=3, work_dir=tmp_path / "whole") / "last.pth")
    with pytest.raises(KeyboardInterrupt):
        run(three | {"custom_hooks": [dict(type="Sabotage", how="kill")]}, fold=3)
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    assert read_checkpoint(moved / "last.pth")["meta"]["epoch"] == 1
    resumed = read_checkpoint(run(three | ABSENT, work_dir=moved, resume="auto") / "last.pth")
    torch.testing.assert_close(resumed["state_dict"], whole["state_dict"])
    assert resumed["param_schedulers"] == whole["param_schedulers"]
    best = [read_checkpoint(f / "best.pth")["meta"] for f in (moved, tmp_path / "whole")]
    assert (best[0]["epoch"], best[0]["score"]) == (best[1]["epoch"], best[1]["score"])


def test_a_refused_resume_leaves_the_run_as_it_was(run, detector, tmp_path):
    folder = shutil.copytree(detector, tmp_path / "run")
    for wrong in ({"model.neck.first.num_blocks": 2}, {"fold": 0}):
        with pytest.raises(MmbusError, match=r"not of this config's model|trained on"):
            run(wrong, resume="auto")
    for name in ("dfaster_demo.py", "best.pth", "last.pth"):
        assert (folder / name).read_bytes() == (detector / name).read_bytes()


def test_a_nan_loss_stops_at_once_and_keeps_the_last_good_checkpoint(run, tmp_path):
    with pytest.raises(MmbusError, match="loss is nan at iteration 8"):
        run({"train_cfg.max_epochs": 3, "custom_hooks": [dict(type="Sabotage", how="nan")]})
    weights = read_checkpoint(tmp_path / "run/last.pth")["state_dict"]
    assert all(tensor.isfinite().all() for tensor in weights.values())


def test_the_best_checkpoint_is_saved_without_a_single_detection(run):
    folder = run({"model.test_cfg.rcnn.score_thr": 1.0})
    assert read_checkpoint(folder / "best.pth")["meta"]["score"] == 0


def test_fine_tuning_inherits_what_the_ancestor_saw(run, detector):
    start = {"load_from": str(detector / "best.pth")} | ABSENT
    with pytest.raises(MmbusError, match=r"trained on \d+ of the \d+ validation scans"):
        run(start, fold=0)
    folder = run(start | {"train_dataloader.dataset.indices": 4}, fold=2)
    ancestor, child = (provenance(read_checkpoint(f / "best.pth")) for f in (detector, folder))
    assert child["trained_on"] == ancestor["trained_on"]


def test_mixed_precision_with_workers_and_a_last_batch_of_one(run):
    options = {"train_dataloader.dataset.indices": 5, "train_dataloader.num_workers": 1}
    assert read_checkpoint(run(options, amp=True) / "last.pth")["meta"]["iter"] == 2
