"""What a machine with another GPU, driver, torch or Python would meet."""

import atexit
import importlib
import pkgutil
from types import SimpleNamespace

import pytest
import torch
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.optim import AmpOptimWrapper, OptimWrapper
from mmengine.utils.dl_utils import mmcv_full_available
from torch.torch_version import TorchVersion

from mmbus.compat import device, distributed, stack
from mmbus.engine import optim
from mmbus.engine.hooks import FiniteLossHook
from mmbus.errors import MmbusError
from mmbus.workflows.training import use_mixed_precision

DEVICE = "mmengine.device.utils.DEVICE"


@pytest.mark.parametrize(
    ("name", "version", "fused"),
    [("cuda", "2.1.2+cu121", None), ("cuda", "2.4.1", None), ("cuda", "2.5.0", True)],
)
def test_adam_is_fused_only_where_the_kernel_takes_our_gradients(name, version, fused, monkeypatch):
    monkeypatch.setattr(DEVICE, name)
    monkeypatch.setattr(torch, "__version__", TorchVersion(version))
    assert optim._can_fuse() is fused


def test_an_old_driver_is_named(monkeypatch):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found 11040). Please ...")

    monkeypatch.setattr(DEVICE, "cpu")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", init)
    assert device.describe_device() == (
        "cpu (no GPU: The NVIDIA driver on your system is too old (found 11040); "
        f"torch is {torch.__version__})"
    )


def test_a_mac_trains_on_its_cpu(monkeypatch):
    monkeypatch.setattr(DEVICE, "mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    device.avoid_mps()
    cfg = Config({"optim_wrapper": {}})
    use_mixed_precision(cfg)
    assert (get_device(), cfg.optim_wrapper.type) == ("cpu", "Bf16OptimWrapper")
    assert "Apple" in device.describe_device()


def test_mmengine_works_on_a_python_without_find_loader(monkeypatch):
    monkeypatch.delattr(pkgutil, "find_loader")
    importlib.reload(stack)
    assert mmcv_full_available()


def test_only_a_success_ends_the_process_group(monkeypatch):
    calls = []
    monkeypatch.setattr(DEVICE, "cpu")
    monkeypatch.setattr(atexit, "register", lambda *_: calls.append("at exit"))
    monkeypatch.setattr(distributed, "is_distributed", lambda: "init" in calls)
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda _: calls.append("init"))
    monkeypatch.setattr(torch.distributed, "destroy_process_group", lambda: calls.append("end"))
    cfg = Config({"launcher": "pytorch", "model_wrapper_cfg": {"static_graph": True}})
    distributed.join_processes(cfg)
    assert calls == ["init"] and cfg.model_wrapper_cfg.static_graph
    distributed.leave_processes()
    assert calls == ["init", "end"]


@pytest.mark.filterwarnings("ignore:.*GradScaler")
@pytest.mark.parametrize(
    ("wrapper", "settings", "blamed"),
    [
        (AmpOptimWrapper, {}, "float16. Train without --amp"),
        (AmpOptimWrapper, {"dtype": "bfloat16"}, "learning rate"),
        (OptimWrapper, {}, "learning rate"),
    ],
)
def test_an_overflow_is_not_blamed_on_the_learning_rate(wrapper, settings, blamed, monkeypatch):
    monkeypatch.setattr(
        "mmengine.optim.optimizer.amp_optimizer_wrapper.is_cuda_available", lambda: True
    )
    optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    wrapped = wrapper(optimizer=optimizer, **settings)
    runner = SimpleNamespace(iter=0, work_dir="run", optim_wrapper=wrapped)
    with pytest.raises(MmbusError, match=blamed):
        FiniteLossHook().after_train_iter(runner, 0, outputs={"loss": torch.tensor(torch.inf)})
