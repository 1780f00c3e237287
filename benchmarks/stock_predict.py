"""Files to results on the stock inferencers. As a script: FAMILY FOLDER OUT FILE..."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from mmengine.registry import init_default_scope

import mmbus.plugin  # noqa: F401


def stock_predictor(family: str, folder: Path) -> Callable[[list[str], str], object]:
    """Return a function of files and a folder, into which it draws unless that is ""."""

    def files_of(name: str) -> tuple[str, str]:
        return str(folder / f"stock_{name}.py"), str(folder / f"{name}.pth")

    if family == "dfaster":
        from mmdet.apis import DetInferencer

        detect = DetInferencer(*files_of("dfaster"), show_progress=False)
        return lambda files, out: detect(files, out_dir=out, no_save_pred=not out)["predictions"]

    from mmpretrain import ImageClassificationInferencer
    from mmseg.apis import MMSegInferencer

    segment = MMSegInferencer(*files_of("unet"))
    init_default_scope("mmpretrain")
    classify = ImageClassificationInferencer(*files_of("capsule"))
    segment.show_progress = classify.show_progress = False

    def predict(files: list[str], out: str) -> object:
        masks = segment(files, out_dir=out)["predictions"]
        masks = masks if len(files) > 1 else [masks]
        return classify([cv2.cvtColor(m.astype(np.uint8) * 255, cv2.COLOR_GRAY2BGR) for m in masks])

    return predict


if __name__ == "__main__":
    family, folder, out, *files = sys.argv[1:]
    stock_predictor(family, Path(folder))(files, out)
