"""Draw each test scan."""

from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmbus.data.crops import crop, crop_number
from mmbus.data.dataset import find_records
from mmbus.engine.metrics import scan_metrics
from mmbus.findings.predictions import Prediction
from mmbus.findings.samples import to_prediction
from mmbus.io.images import write_png
from mmbus.registry import register
from mmbus.report.overlay import draw_comparison


@register("HOOKS")
class OverlayHook(Hook):
    """Saves the reference beside the prediction in ``out_dir``, or shows them, for any model."""

    def __init__(
        self, out_dir: str | None = None, show: bool = False, wait_time: float = 2
    ) -> None:
        self.out_dir, self.show, self.wait_time = out_dir, show, wait_time

    def before_test(self, runner: Runner) -> None:
        dataset = runner.test_dataloader.dataset
        paths = [dataset.get_data_info(i)["img_path"] for i in range(len(dataset))]
        self.records = dict(zip(paths, find_records(paths), strict=True))

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = ()
    ) -> None:
        for sample, prediction in zip(outputs, _predictions(runner, outputs), strict=True):
            record, name = self.records[sample.img_path], Path(sample.img_path).stem
            if (number := crop_number(sample.img_path)) is not None:
                record = crop(record, number)
            picture = draw_comparison(record, prediction)
            if self.out_dir:
                write_png(Path(self.out_dir, f"{name}.png"), picture)
            if self.show:
                runner.visualizer.show(picture, name, self.wait_time)


def _predictions(runner: Runner, outputs: Any) -> list[Prediction]:
    """Take a batch's predictions from a metric of mmbus, or decode them if there is none."""
    if metrics := scan_metrics(runner.test_evaluator):
        return [prediction for _, prediction in metrics[0].results[-len(outputs) :]]
    threshold = runner.message_hub.get_info("threshold")
    return [to_prediction(sample.to_dict(), threshold) for sample in outputs]
