"""Splits. Each returns one array per fold, with "train", "val" or "test" for every scan.

All randomness comes from hashing the seed with a scan's pixel hash. A split therefore doesn't
depend on file names, on their order, or on a library's random generator.
"""

import hashlib
import warnings

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from mmbus.errors import MmbusError
from mmbus.io.names import listed

FOLDS = 5
VALIDATION_SLICES = 8  # validation is one of this many slices of the scans outside the test part
PAPER_TEST_SHARE = 0.15
MIN_GROUPS = 3
_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_FIX_FOLDS = "Fix the table, or add --split folds to get leak-free folds."


def grouped_folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> list[np.ndarray]:
    """Five stratified folds, none of which divides a group. Under five groups give fewer."""
    if len(set(groups)) < MIN_GROUPS:
        raise MmbusError(
            f"Too few distinct scans to train, validate and test: {len(set(groups))} are left once "
            "each patient and each scan's duplicates count as one. To only test: --test-only"
        )
    fold_of = split_groups(labels, groups, FOLDS, seed)
    folds = range(fold_of.max() + 1)
    return [_with_validation(fold_of == k, labels, groups, f"{seed}.{k}") for k in folds]


def site_strata(labels: np.ndarray, groups: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Return what to stratify by: the label, and the site if it has a group for each fold."""
    large_sites = {site for site in set(sites) if len(set(groups[sites == site])) >= FOLDS}
    pooled_sites = [site if site in large_sites else "" for site in sites]
    strata = np.array([f"{label}/{site}" for label, site in zip(labels, pooled_sites, strict=True)])
    return strata if _has_enough_groups(strata, groups, VALIDATION_SLICES) else labels


def site_folds(
    labels: np.ndarray, groups: np.ndarray, sites: np.ndarray, names: list[str], seed: int
) -> list[np.ndarray]:
    """A fold per site, in alphabetical order. Its validation part is of the other sites."""
    if len(set(sites)) < 2:
        raise MmbusError(
            "--split site needs scans of two sites or more. Give each as a source of its own, or "
            "add a site column to the table."
        )
    if crossing := _crossing(names, sites, groups):
        raise MmbusError(
            f"{len(crossing)} patients or groups of duplicates lie at more than one site, such as "
            f"{listed(crossing)}. Leave out one side of each with --exclude."
        )
    strata = site_strata(labels, groups, sites)
    return [
        _with_validation(sites == site, strata, groups, f"{seed}.{k}")
        for k, site in enumerate(sorted(set(sites)))
    ]


def given_folds(
    own: list[str], labels: np.ndarray, groups: np.ndarray, names: list[str], seed: int
) -> dict[int, np.ndarray]:
    """A user's fold numbers, or their one split into train, val and test, if no group crosses."""
    values = np.array([_standard_fold(value) for value in own])
    numbered = _are_numbers(values, names)
    if crossing := _crossing(names, values, groups):
        raise MmbusError(
            f"The given folds leak: {len(crossing)} patients or groups of duplicates lie in more "
            f"than one fold, such as {listed(crossing)}. {_FIX_FOLDS}"
        )
    can_train_and_test = len(set(values)) >= 2 if numbered else {"train", "test"} <= set(values)
    if not can_train_and_test:
        raise MmbusError(f"The given folds lack scans to train or to test on. {_FIX_FOLDS}")
    if "val" in values:
        return {0: values}
    tests = {int(k): values == k for k in set(values)} if numbered else {0: values == "test"}
    return {k: _with_validation(tests[k], labels, groups, f"{seed}.{k}") for k in sorted(tests)}


def _standard_fold(value: str) -> str:
    """Spell a user's fold in one way: "Training" is "train", "03" is "3", and "00" is "0"."""
    if value.lower() in _PARTS:
        return _PARTS[value.lower()]
    if set(value) == {"0"}:
        return "0"
    return value.lstrip("0")


def _are_numbers(values: np.ndarray, names: list[str]) -> bool:
    """Whether a user's folds are numbers, not parts. All must be of the first one's kind."""
    numbered = next(value for value in values if value).isdecimal()
    odd = []
    for name, value in zip(names, values, strict=True):
        fits = value.isdecimal() if numbered else value in _PARTS
        if not fits:
            odd.append(f"{name} ({value or 'blank'})")
    if odd:
        raise MmbusError(
            f"Folds must be all numbers, or all train, val and test: {listed(odd)}. {_FIX_FOLDS}"
        )
    return numbered


def paper_split(labels: np.ndarray, hashes: np.ndarray, seed: int) -> list[np.ndarray]:
    """A random 85/15 of lesion and of normal scans, in which only exact copies keep together."""
    keys = _random_keys(hashes, seed)
    test = np.zeros(len(labels), bool)
    for members in (labels != "normal", labels == "normal"):
        count = round(PAPER_TEST_SHARE * members.sum())
        drawn = np.sort(keys[members])[:count]
        test |= np.isin(keys, drawn)
    return [_with_validation(test, labels, hashes, seed)]


def split_groups(labels: np.ndarray, groups: np.ndarray, slices: int, seed: object) -> np.ndarray:
    """Split whole groups into up to ``slices`` with like shares of each label, none of them empty.

    Return each scan's slice. Groups that are too few to stratify go to the slices in turn.
    """
    if len(set(groups)) < 2:
        raise MmbusError("Too few distinct scans: a training part holds one patient or scan.")
    keys = _random_keys(groups, seed)
    _, group_numbers = np.unique(keys, return_inverse=True)
    in_turn = group_numbers % slices
    if not _has_enough_groups(labels, groups, slices):
        return in_turn
    slice_of = np.empty(len(labels), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = StratifiedGroupKFold(slices).split(labels, labels, keys)
        for number, (_, members) in enumerate(splits):
            slice_of[members] = number
    return slice_of if len(set(slice_of)) == slices else in_turn


def _has_enough_groups(labels: np.ndarray, groups: np.ndarray, slices: int) -> bool:
    """Whether some label has a group for each slice."""
    return any(len(set(groups[labels == label])) >= slices for label in set(labels))


def _crossing(names: list[str], sides: np.ndarray, groups: np.ndarray) -> list[str]:
    """Describe each group that lies on several sides, by one of its scans from each."""
    table = pd.DataFrame({"name": names, "side": sides})
    described = []
    for _, rows in table.groupby(groups):
        one_per_side = rows.drop_duplicates("side").to_numpy()
        if len(one_per_side) > 1:
            described.append(" and ".join(f"{name} ({side})" for name, side in one_per_side))
    return described


def _with_validation(
    test: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: object
) -> np.ndarray:
    """Return each scan's part, given which scans are for the ``test``."""
    parts = np.full(len(labels), "test", object)
    # The first slices get the largest groups, which would leave validation few distinct scans.
    slice_of = split_groups(labels[~test], groups[~test], VALIDATION_SLICES, seed)
    parts[~test] = np.where(slice_of == slice_of.max(), "val", "train")
    return parts


def _random_keys(names: np.ndarray, seed: object) -> np.ndarray:
    """Return a key for each name. Sorting by them shuffles, and equal names keep together."""
    return np.array([hashlib.sha256(f"{seed}:{name}".encode()).hexdigest() for name in names])
