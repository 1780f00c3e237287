import multiprocessing
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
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
    result = python("-S", "-E", "tools/train.py", "configs/dfaster_busi.py")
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


def test_without_a_network_the_message_is_short_and_names_the_flag(
    data, tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MMBUS_TRACEBACK", raising=False)
    config = ROOT / "configs/dfaster_small_busi.py"
    with pytest.raises(SystemExit) as stop:
        main(["train", str(config), "--data", str(data.root), "--work-dir", str(tmp_path / "run")])
    message = stop.value.code
    assert len(message.splitlines()) == 3 and not capfd.readouterr().err
    assert "--cfg-options model.backbone.first.init_cfg=None" in message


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


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def test_two_processes_train(data, port, tmp_path, monkeypatch):
    monkeypatch.setenv("PORT", port)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    words = "dfaster_demo", "2", "--data", data.root, "--work-dir", tmp_path / "run", *SHORT
    subprocess.run([ROOT / "tools/dist_train.sh", *words], check=True, timeout=600)
    checkpoint = read_checkpoint(tmp_path / "run/best.pth")
    assert checkpoint["meta"]["iter"] == 4 and len(provenance(checkpoint)["trained_on"]) == 28


@pytest.mark.skipif(
    torch.cuda.is_available() or torch.get_num_threads() > 1,
    reason="neither CUDA nor OpenMP's threads survive a fork",
)
def test_two_processes_evaluate_as_one_does(detector, detector_test, port, tmp_path):
    """They are forks with torchrun's variables, since new processes would import for 15 s."""

    def as_rank(rank):
        os.environ.update(RANK=rank, LOCAL_RANK=rank, WORLD_SIZE="2", TORCHELASTIC_RUN_ID="none")
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=port)
        main(["test", "dfaster_demo", str(detector), "--work-dir", str(tmp_path)])

    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=as_rank, args=[rank], daemon=True) for rank in "01"]
    for process in processes:
        process.start()
    for process in processes:
        process.join(300)
    assert [process.exitcode for process in processes] == [0, 0]
    assert figures(tmp_path) == pytest.approx(figures(detector_test), abs=1e-3)
