import numpy as np
import pytest
import torch
from support import predictions, python

import mmbus
from mmbus.errors import MmbusError
from mmbus.export.adapters.ucapsnet import SegmenterGraph
from mmbus.export.exporter import ExportFlags, export
from mmbus.inference.backends.checkpoint import CheckpointModel
from mmbus.io.images import read_scan
from mmbus.models.onnx_weights import read_export


def assert_alike(run, exported, data):
    scans = [read_scan(record.image) for record in data.records[::9]]
    scans += [scans[0].T, scans[1][:90], np.dstack([scans[2], scans[2] // 2, scans[2] // 4])]
    results = list(zip(mmbus.load(run)(scans), mmbus.load(exported)(scans), strict=True))
    assert any(first.lesions for first, _ in results)
    for first, second in results:
        assert first.label == second.label
        for a, b in zip(first.lesions, second.lesions, strict=True):
            assert a.box == pytest.approx(b.box, abs=1.01)
            assert (a.score, a.p_malignant) == pytest.approx((b.score, b.p_malignant), abs=0.01)


def test_the_detector_at_any_shape(detector, data, tmp_path):
    assert export(detector, tmp_path, ExportFlags()) < 1e-3
    assert_alike(detector, tmp_path, data)


def test_the_pair(pair, exported_pair, data):
    assert_alike(pair[0], exported_pair, data)


def test_lesionnet_and_its_weights_read_back(lesionnet, data, tmp_path):
    export(lesionnet[0], tmp_path, ExportFlags())
    assert_alike(lesionnet[0], tmp_path, data)
    original = CheckpointModel(lesionnet[0], "cpu").network.model.state_dict()
    torch.testing.assert_close(read_export(tmp_path)["state_dict"], dict(original))


def test_int8_and_fewer_proposals(detector, pair, tmp_path, monkeypatch):
    monkeypatch.setattr("mmbus.export.quantise.MIN_WEIGHTS", 2000)
    export(detector, tmp_path / "a", ExportFlags(int8=True, proposals=20))
    export(pair[0] / "seg", tmp_path / "b", ExportFlags(int8=True))
    assert b"MatMulInteger" in (tmp_path / "a/detector.onnx").read_bytes()
    assert b"QuantizeLinear" in (tmp_path / "b/segmenter.onnx").read_bytes()


def test_an_export_that_disagrees_is_not_left(pair, tmp_path, monkeypatch):
    forward = SegmenterGraph.forward
    monkeypatch.setattr(SegmenterGraph, "forward", lambda *a: forward(*a).flip(1))
    with pytest.raises(MmbusError, match="differs from PyTorch"):
        export(pair[0] / "seg", tmp_path / "out", ExportFlags())
    assert not any(tmp_path.iterdir())


def test_nothing_is_replaced_unasked(pair, exported_pair):
    with pytest.raises(MmbusError, match="--overwrite"):
        export(pair[0], exported_pair, ExportFlags())
    with pytest.raises(MmbusError, match="does not hold an export"):
        export(pair[0], pair[0], ExportFlags(overwrite=True))


def test_an_export_runs_without_torch(exported_pair, data, tmp_path):
    words = ["predict", data.records[0].image, "--model", exported_pair, "--out", tmp_path]
    code = (
        f"import sys, mmbus.cli.main as cli; cli.main({[*map(str, words)]})\n"
        "assert not {'torch', 'mmengine', 'scipy', 'matplotlib'} & sys.modules.keys()"
    )
    result = python("-c", code)
    assert (result.returncode, result.stderr) == (0, "") and len(predictions(tmp_path)) == 1
