"""Splits. Each returns one array per fold, with "train", "val" or "test" for every scan.

All randomness comes from hashing the seed with a scan's pixel hash. A split therefore doesn't
depend on file names, on their order, or on a library's random generator.
"""

import hashlib
import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from mmbus.errors import MmbusError

FOLDS = 5
VALIDATION_SLICES = 8
PAPER_TEST_SHARE = 0.15


def grouped_folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> list[np.ndarray]:
    """Five stratified folds, none of which divides a group."""
    fold_of = deal(labels, groups, FOLDS, seed)
    return [_with_validation(fold_of == k, labels, groups, f"{seed}.{k}") for k in range(FOLDS)]


def paper_split(labels: np.ndarray, hashes: np.ndarray, seed: int) -> list[np.ndarray]:
    """A random 85/15 of lesion and of normal scans, in which only exact copies keep together."""
    keys = _shuffled(hashes, seed)
    test = np.zeros(len(labels), bool)
    for members in (labels != "normal", labels == "normal"):
        test |= np.isin(keys, np.sort(keys[members])[: round(PAPER_TEST_SHARE * members.sum())])
    return [_with_validation(test, labels, hashes, seed)]


def deal(labels: np.ndarray, groups: np.ndarray, slices: int, seed: object) -> np.ndarray:
    """Deal whole groups into slices with like shares of each label. Return each scan's slice."""
    if max(len(set(groups[labels == label])) for label in set(labels)) < slices:
        raise MmbusError(
            f"Too few distinct scans to split {slices} ways: {len(set(groups))} are left "
            "once duplicates count as one."
        )
    slice_of = np.empty(len(labels), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = StratifiedGroupKFold(slices).split(labels, labels, _shuffled(groups, seed))
        for number, (_, members) in enumerate(splits):
            slice_of[members] = number
    return slice_of


def _with_validation(
    test: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: object
) -> np.ndarray:
    parts = np.full(len(labels), "test", object)
    # The first slices get the largest groups, which would leave validation few distinct scans.
    last = deal(labels[~test], groups[~test], VALIDATION_SLICES, seed) == VALIDATION_SLICES - 1
    parts[~test] = np.where(last, "val", "train")
    return parts


def _shuffled(names: np.ndarray, seed: object) -> np.ndarray:
    return np.array([hashlib.sha256(f"{seed}:{name}".encode()).hexdigest() for name in names])
