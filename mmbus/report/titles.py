"""How each metric is titled and printed."""

from collections.abc import Sequence
from dataclasses import dataclass

from mmbus.errors import MmbusError
from mmbus.evaluation.bootstrap import Estimate

SECTIONS = {
    "Marking": {
        "cancers_unmarked": "Missed cancers",
        "normals_marked": "False-positive scans",
        "lesions_unmarked": "Missed lesion scans",
    },
    "Detection": {
        **{
            f"{prefix}{name.lower()}": f"{name}{suffix}"
            for prefix, suffix in [
                ("", ""),
                ("benign_", ", benign"),
                ("malignant_", ", malignant"),
                ("agnostic_", ", any class"),
                ("findings_", ", findings only"),
            ]
            for name in ("AP", "AP50", "AP75")
        },
        "image_sensitivity": "Image sensitivity",
        "froc": "FROC score",
    },
    "Segmentation": {
        "dice": "Dice",
        "iou": "IoU",
        "hd95": "HD95 (px)",
        "hd95_mm": "HD95 (mm)",
        "surface_dice": "Surface Dice",
        "pooled_accuracy": "Pooled accuracy",
        "pooled_precision": "Pooled precision",
        "pooled_dice": "Pooled Dice",
        "pooled_miou": "Pooled mean IoU",
    },
    "Diagnosis": {
        "auc": "AUC",
        "ungated_auc": "AUC, ungated",
        "accuracy": "Accuracy",
        "balanced_accuracy": "Balanced accuracy",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "ppv": "PPV",
        "npv": "NPV",
        "benign_f1": "F1, benign",
        "malignant_f1": "F1, malignant",
        "brier": "Brier score",
        "calibration_error": "Calibration error",
        "no_lesion_found": "No lesion found",
    },
}
TITLES = {name: title for section in SECTIONS.values() for name, title in section.items()}
LEADING = ("cancers_unmarked", "normals_marked")
HEADLINE = (
    *LEADING,
    "ap",
    "ap50",
    "ap75",
    "image_sensitivity",
    "dice",
    "auc",
    "accuracy",
)
LOWER_IS_BETTER = (
    *SECTIONS["Marking"],
    "hd95",
    "hd95_mm",
    "brier",
    "calibration_error",
    "no_lesion_found",
)
UNDEFINED = "undefined"
NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class Value:
    """A metric in a table's cell. Pages and LaTeX put its interval below, and the best in bold."""

    number: str
    interval: str = ""
    is_best: bool = False

    @classmethod
    def of(cls, name: str, estimate: Estimate, sign: str = "") -> "Value":
        return cls(number(name, estimate.value, sign), interval(name, estimate, sign))

    def on_one_line(self) -> "Value":
        return Value(str(self), is_best=self.is_best)

    def __str__(self) -> str:
        return f"{self.number} ({self.interval})" if self.interval else self.number


def check_metrics(names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in TITLES]:
        raise MmbusError(f"There is no metric {unknown[0]}. Choose from: {', '.join(TITLES)}")


def number(name: str, value: float | None, sign: str = "") -> str:
    """Print a metric in percent, unless it is a distance or the Brier score."""
    if value is None:
        return UNDEFINED
    scale, digits = {"hd95": (1, 1), "hd95_mm": (1, 2), "brier": (1, 3)}.get(name, (100, 1))
    return f"{value * scale:{sign}.{digits}f}"


def interval(name: str, estimate: Estimate, sign: str = "") -> str:
    if estimate.low is None:
        return ""
    return f"{number(name, estimate.low, sign)} to {number(name, estimate.high, sign)}"


def with_interval(name: str, estimate: Estimate, sign: str = "") -> str:
    return str(Value.of(name, estimate, sign))


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"
