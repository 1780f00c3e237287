"""Make an epoch's randomness independent of the epochs before it."""

from mmengine.dist import get_rank
from mmengine.hooks import Hook
from mmengine.runner import Runner, set_random_seed

from mmbus.registry import register


@register("HOOKS")
class EpochSeedHook(Hook):
    """Without this, a resumed run would repeat the first epoch's augmentation and dropout."""

    def before_train_epoch(self, runner: Runner) -> None:
        set_random_seed(hash((runner.seed, runner.iter, get_rank())) % 2**31)
