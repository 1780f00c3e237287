"""Make an epoch's randomness independent of the epochs before it."""

from typing import Any

from mmengine.dist import get_rank
from mmengine.hooks import Hook
from mmengine.runner import Runner, set_random_seed

from mmbus.datasets.worker_seed import EPOCH_SEED
from mmbus.registry import register


@register("HOOKS")
class EpochSeedHook(Hook):
    """A resumed run then draws the same augmentation and dropout as an unbroken one."""

    def before_train_epoch(self, runner: Runner) -> None:
        # It is never 0, which loader processes take for no seed yet.
        self.seed = hash((runner.seed, runner.iter, get_rank())) % 2**30 + 1
        EPOCH_SEED[0] = set_random_seed(self.seed)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if batch_idx == 0:
            set_random_seed(self.seed + 1)  # starting the loader's processes drew a number
