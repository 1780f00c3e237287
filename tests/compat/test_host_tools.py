"""The tools that come with mmdet, mmseg and mmpretrain, on mmbus's runs."""

import sys
from multiprocessing.pool import ThreadPool
from unittest.mock import Mock

import pytest
from matplotlib import pyplot
from support import ROOT, python, run_stock_tool, stock_tool

from mmbus.cli.main import main
from mmbus.report.curves import read_curves

CONFIG = "detector/dfaster_demo.py"


def test_analyze_logs_plots_the_loss_and_the_validation_ap(stored, monkeypatch):
    options = "--cfg-options train_cfg.max_epochs=2 train_cfg.val_interval=1"
    options += " default_hooks.logger.interval=3 load_from=detector/best.pth"
    main(f"train {CONFIG} --work-dir run {options}".split())
    (log,) = stored.glob("run/*/vis_data/scalars.json")
    monkeypatch.setitem(sys.modules, "seaborn", Mock())  # the tool takes only a style from it
    monkeypatch.setattr(pyplot, "cla", Mock())  # keep the curves after they are saved
    words = "plot_curve", log, "--backend", "agg", "--out", "a.png", "--keys", "loss", "bbox_mAP"
    run_stock_tool("mmdet", "analysis_tools/analyze_logs.py", words)
    loss, ap = pyplot.gca().lines
    pyplot.close()
    assert list(loss.get_xdata()) == [3, 6, 9, 12] and list(ap.get_xdata()) == [1, 2]
    assert 100 * ap.get_ydata() == pytest.approx(read_curves(stored / "run")[""]["ap"].to_numpy())
    assert (stored / "run/best.pth").exists()  # by the old config's save_best="ap"


def test_analyze_results_draws_the_best_and_worst_scans(stored, monkeypatch):
    main(f"test {CONFIG} detector --work-dir tested --out out.pkl".split())
    monkeypatch.setattr("multiprocessing.Pool", ThreadPool)  # or it forks four times for each scan
    words = CONFIG, "out.pkl", "shown", "--topk", 1
    run_stock_tool("mmdet", "analysis_tools/analyze_results.py", words)
    assert sorted(path.parent.name for path in stored.glob("shown/*/*.png")) == ["bad", "good"]


def test_the_hosts_can_be_imported_before_mmbus_beside_transformers(stored):
    """One process serves all three, since they all import mmpretrain's models."""
    browse = stock_tool("mmdet", "analysis_tools/browse_dataset.py")
    code = f"""
import runpy, site, sys
site.addpackage({str(ROOT / "mmbus/compat")!r}, "mmbus.pth", None)  # as an install does
assert "mmbus" not in sys.modules
from mmseg.apis import inference_model, init_model
from mmpretrain import get_model
from mmengine.config import Config

model = init_model("ucapsnet/seg/seg.py", "ucapsnet/seg/best.pth", device="cpu")
assert inference_model(model, "data/images/benign_3.png").pred_sem_seg.data.any()

stage_two = Config.fromfile(__import__("mmbus").config_path("ucapsnet_cls_busi"))
assert type(get_model(stage_two, head=dict(filters=8)).head).__name__ == "CapsuleHead"

sys.argv[1:] = [{CONFIG!r}, "--not-show", "--output-dir", "browsed"]
sys.argv += ["--cfg-options", "train_dataloader.dataset.indices=2"]
runpy.run_path({str(browse)!r}, run_name="__main__")
"""
    result = python("-c", code, cwd=stored)
    assert result.returncode == 0, result.stderr
    assert len(list(stored.glob("browsed/*.png"))) == 2
