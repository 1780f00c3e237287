import json
from types import SimpleNamespace

import pytest
import torch

from mmbus.engine.hooks import CalibrationHook, ThresholdHook
from mmbus.engine.logged import find_key
from mmbus.errors import MmbusError
from mmbus.report.curves import read_curves


def test_a_metric_is_found_with_or_without_its_prefix():
    metrics = {"scans/ap": 1, "scans/benign_ap": 2, "a/dice": 3, "b/dice": 4}
    assert find_key(metrics, "ap") == find_key(metrics, "scans/ap") == "scans/ap"
    assert find_key(metrics, "auc") is None
    with pytest.raises(MmbusError, match="a/dice, b/dice"):
        find_key(metrics, "dice")


def test_the_threshold_and_temperature_are_taken_under_any_prefix():
    head = SimpleNamespace(temperature=torch.ones(()))
    runner = SimpleNamespace(model=SimpleNamespace(head=head))
    metrics, hook = {"mine/temperature": 2.0, "mine/best_threshold": 0.2}, ThresholdHook()
    CalibrationHook().after_val_epoch(runner, metrics)
    hook.after_val_epoch(runner, metrics)
    assert (head.temperature, hook.threshold) == (2, pytest.approx(1 / 3))


def test_an_old_run_that_is_resumed_has_one_curve(stored):
    log = stored / "detector/29990101_000000/vis_data/scalars.json"
    log.parent.mkdir(parents=True)
    log.write_text(json.dumps({"scans/ap": 0.5, "step": 24}))
    ap = read_curves(stored / "detector")[""]["ap"].dropna()
    assert list(ap.index) == [4, 8, 12, 16, 20, 24]
    assert (ap[20], ap[24]) == (pytest.approx(27.51, abs=0.01), 50)
