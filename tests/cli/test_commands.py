import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, figures, python

from mmbus.cli.main import main
from mmbus.engine.provenance import provenance
from mmbus.models.weights import read_checkpoint

SHORT = "--cfg-options", "train_cfg.max_epochs=1"


def test_help_and_prepare_do_not_import_torch(source, tmp_path):
    code = (
        "import sys, mmbus.cli.main as cli\n"
        "assert 'numpy' not in sys.modules\n"
        f"cli.main(['prepare', {str(source)!r}, '--out', {str(tmp_path / 'out')!r}])\n"
        "assert 'torch' not in sys.modules"
    )
    result = python("-c", code)
    assert result.returncode == 0, result.stderr
    assert "50 scans (20 benign, 20 malignant, 10 normal), 40 lesions" in result.stdout


def test_before_installing_the_tool_says_how_to():
    result = python("-S", "tools/train.py", "configs/dfaster_busi.py")
    assert (
        result.stderr
        == "error: mmbus is not installed. In the mmbus folder, run: pip install -e .\n"
    )


def test_a_normal_run_prints_no_noise(data, tmp_path):
    result = python(
        "tools/train.py", "dfaster_demo", "--data", data.root, "--work-dir", tmp_path, *SHORT
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert not re.search("deprecat|Warning", result.stdout)
    assert len(result.stdout.splitlines()) < 20


def test_without_a_network_the_message_is_short_and_names_the_flag(data, tmp_path):
    words = "configs/dfaster_small_busi.py", "--data", data.root, "--work-dir", tmp_path
    result = python("tools/train.py", *words)
    assert result.returncode == 1 and len(result.stderr.splitlines()) == 3
    assert "--cfg-options model.backbone.first.init_cfg=None" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train no_such", "no config no_such.*dfaster_busi"),
        ("train dfaster_demo --data nowhere", "not a prepared data set"),
        ("train dfaster_demo --data {data} --fold 5", "no fold 5"),
        ("train dfaster_demo --cfg-options lr", "KEY=VALUE"),
        ("test dfaster_demo nothing.pth", "no checkpoint at nothing.pth"),
        ("prepare nowhere --out out", "Download BUSI"),
        ("demo --out {data}", "not empty"),
    ],
)
def test_mistakes_get_a_message(words, message, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MMBUS_TRACEBACK", raising=False)
    with pytest.raises(SystemExit, match=message):
        main(words.format(data=data.root).split())
    assert not any(tmp_path.iterdir())


def test_two_processes_train_and_evaluate(data, detector, detector_test, tmp_path, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    monkeypatch.setenv("PORT", str(port))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    words = "dfaster_demo", "2", "--data", data.root, "--work-dir", tmp_path / "run", *SHORT
    subprocess.run([ROOT / "tools/dist_train.sh", *words], check=True, timeout=600)
    checkpoint = read_checkpoint(tmp_path / "run/best.pth")
    assert checkpoint["meta"]["iter"] == 4 and len(provenance(checkpoint)["trained_on"]) == 28

    torchrun = "-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-port", port
    result = python(
        *torchrun, "tools/test.py", "dfaster_demo", detector, "--work-dir", tmp_path / "t"
    )
    assert result.returncode == 0, result.stderr
    assert figures(tmp_path / "t") == pytest.approx(figures(detector_test), abs=1e-3)
