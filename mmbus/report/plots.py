"""The reports' plots, as SVG."""

import io
from collections.abc import Callable, Collection
from fractions import Fraction
from functools import wraps
from typing import Any, NamedTuple, cast

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mmbus.data.dataset import CLASSES
from mmbus.data.labels import UNDIAGNOSED
from mmbus.evaluation.bootstrap import plain
from mmbus.evaluation.detection import FROC_RATES, Detection
from mmbus.evaluation.diagnosis import CALLS, Diagnosis
from mmbus.evaluation.marking import Marking

BLUE, GREY = "#1f6fb2", "#9aa4ae"
COLOURS = {"benign": "#1b9e77", "malignant": "#d1495b", "any class": BLUE, UNDIAGNOSED: BLUE}
_STYLE: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "mmbus",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebee",
}
_UNIT = (-0.02, 1.02)  # an axis from 0 to 1, with room for a line on its edge
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_LINE_COLOURS = (BLUE, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", ":")


class Line(NamedTuple):
    """A model's curve. The same ``place`` among the models looks the same in every plot."""

    name: str = ""
    place: int = 0

    @property
    def style(self) -> dict[str, Any]:
        dashes, colour = divmod(self.place, len(_LINE_COLOURS))
        return {
            "color": _LINE_COLOURS[colour],
            "linestyle": _DASHES[dashes % len(_DASHES)],
            "label": f" {self.name}",  # Matplotlib would hide "_name"
        }


def as_svg(draw: Callable[..., None]) -> Callable[..., str]:
    """Turn a function that draws on given axes into one that returns the plot."""

    @wraps(draw)
    def plot(*args: Any) -> str:
        with matplotlib.rc_context(_STYLE):
            figure, text = Figure((4.2, 3.2), layout="constrained"), io.StringIO()
            draw(figure.subplots(), *args)
            figure.savefig(text, format="svg", metadata={"Date": None})
        return text.getvalue()

    return plot


def _name_lines(axes: Axes, lines: Collection[Line]) -> None:
    """The legend goes below, where it hides no curve."""
    if any(line.name for line in lines):
        figure = cast(Figure, axes.figure)
        columns = 2 if max(len(line.name) for line in lines) <= 20 else 1
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=columns, frameon=False)
        figure.set_figheight(figure.get_figheight() + 0.2 * len(lines) / columns)


@as_svg
def lesion_sizes(axes: Axes, sides: dict[str, list[float]]) -> None:
    bins = np.histogram_bin_edges(np.concatenate([*sides.values()]), 20).tolist()
    for label, values in sides.items():
        axes.hist(values, bins, color=COLOURS[label], alpha=0.6, label=label)
    axes.set(title="Lesion sizes", xlabel="Longer side of the box (px)", ylabel="Lesions")
    axes.legend(frameon=False)


@as_svg
def missed_cancers(axes: Axes, tasks: dict[Line, Marking]) -> None:
    for line, task in tasks.items():
        curve, point = task.curve(), plain(task)
        if not task.has_curve:
            curve = {name: np.array([share]) for name, share in point.items()}
        axes.plot(100 * curve["normals_marked"], 100 * curve["cancers_unmarked"], **line.style)
        x, y = 100 * point["normals_marked"], 100 * point["cancers_unmarked"]
        axes.plot(x, y, "o", color=line.style["color"])
    axes.set(xlim=(-2, 102), ylim=(-2, 102))
    axes.set_title("As the lesion threshold moves (dot: as used)")
    axes.set(xlabel="Normal scans with a false positive (%)", ylabel="Missed cancers (%)")
    _name_lines(axes, tasks)


@as_svg
def froc(axes: Axes, tasks: dict[Line, Detection]) -> None:
    rates = np.geomspace(1 / 16, FROC_RATES[-1], 200)
    for line, task in tasks.items():
        found = task.any_class.sensitivities(np.ones((1, task.size)), rates.tolist())
        axes.plot(rates, np.ravel(found), **line.style)
    _name_lines(axes, tasks)
    axes.set(xscale="log", ylim=_UNIT, title="FROC", ylabel="Share of lesions detected")
    axes.set_xticks(FROC_RATES, [str(Fraction(rate)) for rate in FROC_RATES])
    axes.set_xlabel("False positives per scan")
    axes.minorticks_off()


@as_svg
def precision_recall(axes: Axes, task: Detection) -> None:
    for name, ranking in (task.rankings | {"any class": task.any_class}).items():
        lesion_scans_once = task.has_lesion[None].astype(float)
        (true,), (false,) = ranking.curve(lesion_scans_once)
        recall = true / max(ranking.lesions.sum(), 1)
        precision = true / np.maximum(true + false, 1)
        defined = true + false > 0
        axes.plot(recall[defined], precision[defined], color=COLOURS[name], label=name)
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall", ylabel="Precision")
    axes.set_title("Precision and recall at IoU 0.5")
    axes.legend(loc="lower left")


@as_svg
def roc(axes: Axes, tasks: dict[Line, Diagnosis]) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for line, task in tasks.items():
        axes.plot(*task.roc_curve(), **line.style)
    _name_lines(axes, tasks)
    axes.set(xlim=_UNIT, ylim=_UNIT, title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")


@as_svg
def calibration(axes: Axes, task: Diagnosis) -> None:
    scans = pd.DataFrame({"p": task.p, "share": task.malignant, "bin": task.bin})
    bins = scans[task.counted].groupby("bin")
    means, counts = bins.mean(), bins.size()
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.scatter(means["p"], means["share"], 15 + 200 * counts / counts.sum(), color=BLUE)
    axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), title="Calibration (area: scans in the bin)")
    axes.set(xlabel="Predicted probability of malignancy", ylabel="Share that is malignant")


@as_svg
def confusion(axes: Axes, task: Diagnosis) -> None:
    counts = task.confusion(np.ones((1, task.size)))[..., 0]
    axes.pcolormesh(counts, cmap="Blues", vmin=0, vmax=2 * counts.max() + 1, edgecolor="white")
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column + 0.5, row + 0.5, f"{count:.0f}", ha="center", va="center", size=14)
    axes.set_xticks(np.arange(len(CALLS)) + 0.5, CALLS)
    axes.set_yticks(np.arange(len(CLASSES)) + 0.5, CLASSES, rotation=90, va="center")
    axes.set(title="Confusion matrix", xlabel="Called", ylabel="Reference", ylim=(2, 0))
    axes.grid(False)


@as_svg
def dice_by_size(axes: Axes, cases: pd.DataFrame) -> None:
    lesions = cases[cases["label"] != "normal"]
    in_mm = "size_mm" in lesions and lesions["size_mm"].notna().all()
    size, unit = ("size_mm", "mm") if in_mm else ("size", "px")
    for name in sorted(set(lesions["label"])) or CLASSES:
        scans = lesions[lesions["label"] == name]
        axes.scatter(scans[size], scans["dice"], 12, color=COLOURS[name], alpha=0.7, label=name)
    axes.set(ylim=(-0.04, 1.04), title="Dice by lesion size", ylabel="Dice")
    axes.set_xlabel(f"Longer side of the lesion ({unit})")
    axes.legend()


@as_svg
def per_epoch(axes: Axes, title: str, lines: dict[str, pd.Series]) -> None:
    handles = [axes.plot(line.dropna(), marker=".")[0] for line in lines.values()]
    axes.set(title=title, xlabel="Epoch")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    if len(lines) > 1:
        labels = [f" {name}" for name in lines]  # Matplotlib would hide "_name"
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1))
        cast(Figure, axes.figure).set_size_inches(8, 3.8)
