"""Predicted masks whose values are classes, as nnU-Net writes them."""

import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mmbus.data.dataset import CLASSES
from mmbus.data.labels import UNDIAGNOSED
from mmbus.data.lesion_masks import LesionMask, union
from mmbus.data.lesions import Lesion, lesion_box, split_lesions
from mmbus.errors import MmbusError
from mmbus.findings.candidates import per_class
from mmbus.findings.predictions import MIN_SCORE, Prediction, call
from mmbus.io.label_maps import nnunet_classes
from mmbus.prepare.labels import Labels

USUAL_CLASSES = dict(enumerate(CLASSES, 1))


def named_classes(folder: Path) -> dict[int, str] | None:
    """Return each value's label by the ``dataset.json`` that nnU-Net puts with its predictions."""
    path = folder / "dataset.json"
    if not path.is_file():
        return None
    classes, names = {}, nnunet_classes(path)
    for value, name in names.items():
        if not (label := Labels({}).predicted_class(name, is_alone=len(names) == 1)):
            raise MmbusError(
                f"{path} has the unknown class {name}. Rename it there: benign, malignant, lesion "
                "for one without a diagnosis, or background."
            )
        classes[value] = label
    return classes


def have_usual_classes(maps: Iterable[np.ndarray]) -> bool:
    """Whether 1 is benign and 2 malignant. Not if 2 is only ever a second, separate lesion."""
    is_a_class = False
    for values in maps:
        highest = values.max()
        if highest > 2:
            return False
        if highest == 2 and not is_a_class:
            ones = values == 1
            beside_two = cv2.dilate((values == 2).astype(np.uint8), None) > 0
            is_a_class = not ones.any() or bool((ones & beside_two).any())
    return is_a_class


def own_threshold(labels: Iterable[str | None]) -> float | None:
    """A tool with these classes calls the likelier. It diagnoses even if it finds nothing."""
    return 0.5 if set(labels) & set(CLASSES) else None


def from_label_map(values: np.ndarray, classes: dict[int, str], path: Path) -> Prediction:
    """Make a lesion of each piece. Its probability of malignancy is its share of that class.

    With nnU-Net's probabilities beside it, they give that share and the lesion's score.
    """
    if unknown := set(np.unique(values[values > 0]).tolist()) - set(classes):
        raise MmbusError(f"{path} has the value {min(unknown)}, which is not one of its classes.")
    marked = np.isin(values, [value for value, label in classes.items() if label != "normal"])
    pieces = split_lesions(marked) if marked.any() else []
    stored = _probabilities(path, values.shape) if pieces else None
    lesions = []
    for piece in pieces:
        if stored is None:
            shares = np.bincount(values[piece], minlength=max(classes) + 1) / piece.sum()
        else:
            shares = stored[:, piece].mean(1)
        lesions.append(_lesion(piece, shares, classes))
    masks = [lesion.mask for lesion in lesions if lesion.mask]
    boxes = [box for each in lesions for box in per_class(each.box, each.score, each.p_malignant)]
    return Prediction(
        lesions=lesions,
        threshold=own_threshold(classes.values()),
        mask_reader=partial(union, masks, values.shape),
        candidates=[box for box in boxes if box.score > 0],
        lesion_score=max((lesion.score for lesion in lesions), default=0.0),
    )


def _lesion(piece: np.ndarray, shares: np.ndarray, classes: dict[int, str]) -> Lesion:
    """``shares`` are by value. Whatever the tool marked is a finding, however unsure it was."""
    benign, malignant, undiagnosed = (
        float(sum(share for value, share in enumerate(shares) if classes.get(value) == label))
        for label in (*CLASSES, UNDIAGNOSED)
    )
    score = float(np.clip(benign + malignant + undiagnosed, MIN_SCORE, 1))
    p = malignant / (benign + malignant) if benign + malignant > undiagnosed else None
    label = UNDIAGNOSED if p is None else call(p, None)
    return Lesion([*map(float, lesion_box(piece))], score, label, p, mask=LesionMask.cropped(piece))


def _probabilities(label_map: Path, shape: tuple[int, ...]) -> np.ndarray | None:
    """Return the (classes, H, W) that ``--save_probabilities`` puts beside a PNG."""
    path = label_map.with_suffix(".npz")
    if label_map.suffix.lower() != ".png" or not path.is_file():
        return None
    try:
        with np.load(path) as file:
            stored = file["probabilities"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise MmbusError(f"Cannot read nnU-Net's probabilities in {path}: {error}") from error
    if stored.shape[1:] != (1, *shape):
        raise MmbusError(f"The probabilities in {path} are not of the size of {label_map.name}.")
    return stored[:, 0]
