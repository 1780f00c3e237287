"""Each metric's interval, also where resampling gives it no width."""

from collections.abc import Sequence

from mmbus.data.dataset import CLASSES, Record
from mmbus.data.labels import UNDIAGNOSED
from mmbus.evaluation.bootstrap import Estimate, Figures, estimate

# The metrics that are a share of the scans with these labels.
_SHARE_OF = {
    "cancers_unmarked": ("malignant",),
    "sensitivity": ("malignant",),
    "specificity": ("benign",),
    "normals_marked": ("normal",),
    "lesions_unmarked": (*CLASSES, UNDIAGNOSED),
    "no_lesion_found": CLASSES,
    "image_sensitivity": (*CLASSES, UNDIAGNOSED),
    "accuracy": CLASSES,
}


def estimates(figures: Figures, records: Sequence[Record]) -> dict[str, Estimate]:
    """Summarise the resampled metrics of these scans.

    If no cancer of 20 was missed, none is in any resample, which does not show that none ever is.
    So a share of 0 or 1 gets the exact binomial interval, with each group as one trial.
    """
    found = {name: estimate(values) for name, values in figures.items()}
    for name in _SHARE_OF.keys() & found.keys():
        value = found[name].value
        if value in (0, 1):
            groups = {record.group for record in records if record.label in _SHARE_OF[name]}
            bound = 0.025 ** (1 / len(groups))
            found[name] = Estimate(1.0, bound, 1.0) if value else Estimate(0.0, 0.0, 1 - bound)
    return found
