"""How each figure is titled and printed."""

from mmbus.evaluation.bootstrap import Estimate

SECTIONS = {
    "Marking": {
        "cancers_unmarked": "Cancers unmarked",
        "normals_marked": "Normal scans marked",
        "lesions_unmarked": "Lesion scans unmarked",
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
UNDEFINED = "undefined"


def number(name: str, value: float | None, sign: str = "") -> str:
    """Print a figure in percent, unless it is a distance or the Brier score."""
    if value is None:
        return UNDEFINED
    scale, digits = {"hd95": (1, 1), "hd95_mm": (1, 2), "brier": (1, 3)}.get(name, (100, 1))
    return f"{value * scale:{sign}.{digits}f}"


def interval(name: str, figure: Estimate, sign: str = "") -> str:
    if figure.low is None:
        return ""
    return f"{number(name, figure.low, sign)} to {number(name, figure.high, sign)}"


def with_interval(name: str, figure: Estimate, sign: str = "") -> str:
    span = interval(name, figure, sign)
    return number(name, figure.value, sign) + (f" ({span})" if span else "")
