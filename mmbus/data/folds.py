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
VALIDATION_SLICES = 8
PAPER_TEST_SHARE = 0.15
MIN_GROUPS = 3
_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_DEAL_ANEW = "Fix the table, or add --split folds to get leak-free folds."


def grouped_folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> list[np.ndarray]:
    """Five stratified folds, none of which divides a group. Under five groups give fewer."""
    if len(set(groups)) < MIN_GROUPS:
        raise MmbusError(
            f"Too few distinct scans to train, validate and test: {len(set(groups))} are left once "
            "each patient and each scan's duplicates count as one. To only test: --test-only"
        )
    fold_of = deal(labels, groups, FOLDS, seed)
    folds = range(fold_of.max() + 1)
    return [_with_validation(fold_of == k, labels, groups, f"{seed}.{k}") for k in folds]


def site_strata(labels: np.ndarray, groups: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Return what to stratify by: the label, and the site if it has a group for each fold."""
    large = {site for site in set(sites) if len(set(groups[sites == site])) >= FOLDS}
    strata = np.array(
        [
            f"{label}/{site if site in large else ''}"
            for label, site in zip(labels, sites, strict=True)
        ]
    )
    return strata if _fills(strata, groups, VALIDATION_SLICES) else labels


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
    values = np.array([_PARTS.get(value.lower(), value.lstrip("0") or value[:1]) for value in own])
    numbered = next(filter(None, values)).isdecimal()
    odd = [
        f"{name} ({value or 'blank'})"
        for name, value in zip(names, values, strict=True)
        if not (value.isdecimal() if numbered else value in _PARTS)
    ]
    if odd:
        raise MmbusError(
            f"Folds must be all numbers, or all train, val and test: {listed(odd)}. {_DEAL_ANEW}"
        )
    if crossing := _crossing(names, values, groups):
        raise MmbusError(
            f"The given folds leak: {len(crossing)} patients or groups of duplicates lie in more "
            f"than one fold, such as {listed(crossing)}. {_DEAL_ANEW}"
        )
    if len(set(values)) < 2 or not (numbered or {"train", "test"} <= set(values)):
        raise MmbusError(f"The given folds lack scans to train or to test on. {_DEAL_ANEW}")
    if "val" in values:
        return {0: values}
    tests = {int(k): values == k for k in set(values)} if numbered else {0: values == "test"}
    return {k: _with_validation(tests[k], labels, groups, f"{seed}.{k}") for k in sorted(tests)}


def paper_split(labels: np.ndarray, hashes: np.ndarray, seed: int) -> list[np.ndarray]:
    """A random 85/15 of lesion and of normal scans, in which only exact copies keep together."""
    keys = _shuffled(hashes, seed)
    test = np.zeros(len(labels), bool)
    for members in (labels != "normal", labels == "normal"):
        test |= np.isin(keys, np.sort(keys[members])[: round(PAPER_TEST_SHARE * members.sum())])
    return [_with_validation(test, labels, hashes, seed)]


def deal(labels: np.ndarray, groups: np.ndarray, slices: int, seed: object) -> np.ndarray:
    """Deal whole groups into up to ``slices`` with like shares of each label, none of them empty.

    Return each scan's slice.
    """
    if len(set(groups)) < 2:
        raise MmbusError("Too few distinct scans: a training part holds one patient or scan.")
    keys = _shuffled(groups, seed)
    ranks = np.unique(keys, return_inverse=True)[1]
    if not _fills(labels, groups, slices):
        return ranks % slices
    slice_of = np.empty(len(labels), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = StratifiedGroupKFold(slices).split(labels, labels, keys)
        for number, (_, members) in enumerate(splits):
            slice_of[members] = number
    return slice_of if len(set(slice_of)) == slices else ranks % slices


def _fills(labels: np.ndarray, groups: np.ndarray, slices: int) -> bool:
    """Whether some label has a group for each slice."""
    return any(len(set(groups[labels == label])) >= slices for label in set(labels))


def _crossing(names: list[str], sides: np.ndarray, groups: np.ndarray) -> list[str]:
    """Describe each group that lies on several sides, by one of its scans from each."""
    table = pd.DataFrame({"name": names, "side": sides})
    return [
        " and ".join(f"{name} ({side})" for name, side in rows.drop_duplicates("side").to_numpy())
        for _, rows in table.groupby(groups)
        if rows["side"].nunique() > 1
    ]


def _with_validation(
    test: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: object
) -> np.ndarray:
    parts = np.full(len(labels), "test", object)
    # The first slices get the largest groups, which would leave validation few distinct scans.
    slice_of = deal(labels[~test], groups[~test], VALIDATION_SLICES, seed)
    parts[~test] = np.where(slice_of == slice_of.max(), "val", "train")
    return parts


def _shuffled(names: np.ndarray, seed: object) -> np.ndarray:
    return np.array([hashlib.sha256(f"{seed}:{name}".encode()).hexdigest() for name in names])
