"""Give a new model the mean and deviation of its training scans."""

from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.datasets.locate import open_dataset
from mmbus.engine.settings import data_of
from mmbus.models.preprocessors import TrainingStatistics
from mmbus.registry import register


@register("HOOKS")
class NormalisationHook(Hook):
    """Fits the preprocessor, unless the config or a checkpoint has given it its values."""

    def before_train(self, runner: Runner) -> None:
        for module in runner.model.modules():
            if isinstance(module, TrainingStatistics) and not module.fitted:
                root, fold = data_of(runner.cfg.train_dataloader)
                module.fit(**open_dataset(root).statistics(fold))
