"""Several processes on CPUs. MMEngine's launcher and model wrapper assume CUDA."""

from typing import Any

import torch
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.dist import init_dist, is_distributed
from mmengine.model import MMDistributedDataParallel
from mmengine.registry import MODEL_WRAPPERS


@MODEL_WRAPPERS.register_module()
class CpuDistributedDataParallel(MMDistributedDataParallel):
    """MMEngine's wrapper, without the GPU number that the Runner hands it."""

    def __init__(self, device_ids: list[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)


def join_processes(cfg: Config) -> None:
    """Start the process group that ``cfg.launcher`` asks for, over gloo if there is no GPU."""
    if cfg.launcher == "none":
        return
    on_cpu = get_device() == "cpu"
    if on_cpu:
        cfg.model_wrapper_cfg = {
            "broadcast_buffers": False,
            "find_unused_parameters": cfg.get("find_unused_parameters", False),
            **(cfg.get("model_wrapper_cfg") or {}),
            "type": "CpuDistributedDataParallel",
        }
    if is_distributed():
        return
    if on_cpu:
        torch.distributed.init_process_group("gloo")
    else:
        init_dist(cfg.launcher, **cfg.get("env_cfg", {}).get("dist_cfg", {}))


def leave_processes() -> None:
    """End the process group after a success.

    After an error, just exit. NCCL would wait here for the other processes, which wait for this
    one, and the launcher would never learn of the error.
    """
    if is_distributed():
        torch.distributed.destroy_process_group()
