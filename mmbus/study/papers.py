"""Each results table of the two papers as a named study, with the published figures in percent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmbus.catalog import config_path
from mmbus.errors import MmbusError


@dataclass(frozen=True)
class Row:
    """One model of a study."""

    label: str
    config: str
    published: dict[str, float] = field(default_factory=dict)


def _table(figures: str, *rows: tuple[Any, ...]) -> list[Row]:
    return [
        Row(label, config, dict(zip(figures.split(), values, strict=True)))
        for label, config, *values in rows
    ]


STUDIES = {
    "dfaster_table1": _table(
        "ap ap50 ap75 image_sensitivity",
        ("ResNet-50", "faster_r50_c4_busi", 32.4, 58.0, 27.4, 63.3),
        ("ResNet-50+FPN", "faster_r50_fpn_busi", 31.2, 61.2, 28.6, 67.2),
        ("ResNet-50+AFPN", "faster_r50_afpn_busi", 34.5, 62.5, 34.7, 70.0),
        ("PVT+FPN", "faster_pvt_fpn_busi", 33.1, 58.7, 34.4, 68.6),
        ("PVT+AFPN", "faster_pvt_afpn_busi", 31.0, 61.1, 26.7, 65.9),
        ("DETR", "detr_r50_busi", 33.2, 60.9, 32.8, 68.1),
        ("D-Faster R-CNN", "dfaster_busi", 38.4, 66.1, 40.0, 77.8),
    ),
    "dfaster_table2": _table(
        "ap ap50 ap75",
        ("PVT-Tiny", "dfaster_pvt_tiny_busi", 33.5, 61.0, 34.1),
        ("PVT-Small", "dfaster_pvt_small_busi", 34.7, 62.7, 33.1),
        ("PVT-Medium", "dfaster_pvt_medium_busi", 35.8, 65.7, 33.4),
        ("PVT-Large", "dfaster_pvt_large_busi", 38.4, 66.1, 40.0),
    ),
    "dfaster_table3": _table(
        "ap ap50 ap75",
        ("ResNet+FPN, PVT+FPN", "dfaster_fpn_fpn_busi", 33.3, 63.8, 34.0),
        ("ResNet+FPN, PVT+AFPN", "dfaster_fpn_afpn_busi", 32.9, 57.9, 33.9),
        ("ResNet+AFPN, PVT+AFPN", "dfaster_afpn_afpn_busi", 34.2, 61.6, 33.3),
        ("ResNet+AFPN, PVT+FPN", "dfaster_afpn_fpn_busi", 38.4, 66.1, 40.0),
    ),
    "ucapsnet_table2": _table(
        "pooled_accuracy pooled_precision pooled_dice pooled_miou",
        ("Standard U-Net", "unet_standard_busi", 98.50, 93.01, 92.19, 91.00),
        ("Enhanced U-Net", "ucapsnet_seg_busi", 99.07, 92.90, 95.14, 94.22),
    ),
    "ucapsnet_table4": _table(
        "accuracy npv specificity benign_f1 ppv sensitivity malignant_f1",
        ("UCapsNet", "ucapsnet_busi", 99.22, 99.76, 99.08, 99.42, 98.12, 99.52, 98.81),
    ),
    "ucapsnet_table5": _table(
        "accuracy",
        ("VGG-19", "cls_vgg19_busi", 82.39),
        ("ResNet-50", "cls_resnet50_busi", 66.92),
        ("MobileNetV2", "cls_mobilenetv2_busi", 80.76),
        ("DenseNet-121", "cls_densenet121_busi", 83.84),
        ("Xception", "cls_xception_busi", 88.46),
        ("Capsules", "ucapsnet_cls_busi", 99.22),
    ),
}


def rows_of(names: Sequence[str]) -> list[Row]:
    """Return the rows that these studies and configs stand for."""
    rows = [
        row
        for name in names
        for row in STUDIES.get(name) or [Row(Path(config_path(name)).stem, name)]
    ]
    labels = [row.label for row in rows]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise MmbusError(f"Two rows are named {twice[0]}. Give each config a file name of its own.")
    return rows
