"""One measurement on the stock Runner. Each gets a new process, with its own peak memory."""

import contextlib
import resource
import time
from pathlib import Path
from typing import Any

import cv2
import torch
from cases import CONFIGS, own_config, stock_config
from counts import head_work
from mmengine.hooks import Hook
from mmengine.registry import DefaultScope
from mmengine.runner import Runner
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

import mmbus.plugin  # noqa: F401
from mmbus.engine.runs import stock_runner
from mmbus.engine.settings import choose_data, load_config
from mmbus.workflows.training import use_mixed_precision

GPU = torch.cuda.is_available()
WARM_UP = 20 if GPU else 2
MIN_STEPS, MIN_SECONDS = 3, 5


class Finished(Exception):
    pass


class Stopwatch(Hook):
    """Counts the first step's arithmetic, warms up, then times steps with all between them."""

    priority = "LOWEST"

    def __init__(self) -> None:
        self.counter = FlopCounterMode(display=False)
        self.ends: list[float] = []
        self.waited = 0.0

    def _before_iter(self, runner: Any, *_: Any, mode: str, **__: Any) -> None:
        if not self.ends:
            self.counter.__enter__()
        if len(self.ends) >= WARM_UP:
            self.waited += runner.message_hub.get_scalar(f"{mode}/data_time").current()

    def _after_iter(self, *_: Any, **__: Any) -> None:
        if not self.ends:
            self.counter.__exit__(None, None, None)
        self.ends.append(now())
        if self.steps >= MIN_STEPS and self.seconds >= MIN_SECONDS:
            raise Finished

    @property
    def steps(self) -> int:
        return len(self.ends) - WARM_UP

    @property
    def seconds(self) -> float:
        return self.ends[-1] - self.ends[WARM_UP - 1]


def now() -> float:
    if GPU:
        torch.cuda.synchronize()
    return time.perf_counter()


def measure(
    family: str, job: str, size: int, batch: int, side: str, folder: Path
) -> dict[str, float]:
    """Time a ``job`` (train, test or load) on one ``side``: stock or mmbus, and perhaps --amp."""
    cfg = (stock_config if side.startswith("stock") else own_config)(family, size, batch, folder)
    if side.endswith("--amp"):
        use_mixed_precision(cfg)
    if job == "load":
        cfg.train_dataloader.num_workers = 0
    with stock_runner(cfg) as runner:
        if job == "load":
            return _load(runner, family)
        watch = Stopwatch()
        runner.register_hook(watch)
        with contextlib.suppress(Finished):
            while True:
                getattr(runner, job)()
    rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {
        "seconds": watch.seconds / watch.steps,
        "waiting": watch.waited / watch.seconds,
        "flops": watch.counter.get_total_flops(),
        "memory": torch.cuda.max_memory_allocated() if GPU else rss,
    }


def _load(runner: Any, family: str) -> dict[str, float]:
    """Time the second pass over the training data in one process, and count the host's work."""
    loader = runner.train_dataloader
    first, *_ = loader
    start = now()
    steps = sum(1 for _ in loader)
    result = {"seconds": (now() - start) / steps}
    if family == "dfaster":
        work = head_work(runner.model, **runner.model.data_preprocessor(first, True))
        result |= {"operations": work.operations, "synchronisations": work.synchronisations}
    return result


def loader_rates(folder: Path) -> dict[str, float]:
    """Return the samples a second that each headline config's training loader gives on one core."""
    torch.set_num_threads(1)
    cv2.setNumThreads(0)
    rates = {}
    for name in (*CONFIGS.values(), "lesionnet_busi"):
        cfg = load_config(name, {"masks": "reference", "log_level": "ERROR"})
        choose_data(cfg, folder / "data", 0)
        cfg.train_dataloader.update(num_workers=0, persistent_workers=False)
        with DefaultScope.overwrite_default_scope(cfg.default_scope):
            loader = Runner.build_dataloader(cfg.train_dataloader)
        list(loader)  # the first pass fills any cache
        start = now()
        samples = sum(len(batch["data_samples"]) for batch in loader)
        rates[name] = samples / (now() - start)
    return rates


def machine() -> dict[str, Any]:
    """Name the device, and measure its float32 rate on a matrix product or a convolution."""
    device = "cuda" if GPU else "cpu"
    side = 8192 if GPU else 1024
    matrix = torch.randn(side, side, device=device)
    image = matrix.view(1, 32, -1, side).permute(0, 3, 1, 2)
    best = float("inf")
    for product in [lambda: matrix @ matrix, lambda: F.conv2d(image, matrix[..., None, None])] * 30:
        start = now()
        product()
        best = min(best, now() - start)
    name = torch.cuda.get_device_name() if GPU else f"{torch.get_num_threads()} CPU threads"
    return {"device": name, "gpu": GPU, "torch": str(torch.__version__), "rate": 2 * side**3 / best}
