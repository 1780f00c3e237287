"""Several processes on CPUs. MMEngine's launcher and model wrapper assume CUDA."""

import atexit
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
            "type": "CpuDistributedDataParallel",
            "broadcast_buffers": False,
            "find_unused_parameters": cfg.get("find_unused_parameters", False),
        }
    if is_distributed():
        return
    if on_cpu:
        torch.distributed.init_process_group("gloo")
    else:
        init_dist(cfg.launcher, **cfg.get("env_cfg", {}).get("dist_cfg", {}))
    atexit.register(torch.distributed.destroy_process_group)
