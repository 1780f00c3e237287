"""Two-sided p-values for the difference between two models on the same scans.

The unit is the group, a patient with any duplicates, since its scans tend to fail together.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import stdtr

MAX_ENUMERATED = 13
_BATCHES, _FLIPS_PER_BATCH = 10, 1000
_TINY = 1e-12


def sign_flip_p(differences: np.ndarray) -> float:
    """Test a mean over scans, given what each group adds to the difference between the models.

    If the models are alike, each group is as likely to favour one as the other. The p-value is
    the share of the ways to flip the groups' signs that give a sum as large as the real one. For
    yes-or-no results on independent scans, this is McNemar's exact test.
    """
    differing = differences[np.abs(differences) > _TINY]
    observed = abs(differing.sum()) - _TINY
    if len(differing) <= MAX_ENUMERATED:
        signs = np.array(list(product((-1, 1), repeat=len(differing))))
        return float(np.mean(np.abs(signs @ differing) >= observed))

    rng, as_large = np.random.default_rng(0), 0
    for _ in range(_BATCHES):
        flipped = rng.integers(2, size=(_FLIPS_PER_BATCH, len(differing)), dtype=bool)
        sums = differing.sum() - 2 * (flipped @ differing)
        as_large += int(np.sum(np.abs(sums) >= observed))
    return (as_large + 1) / (_BATCHES * _FLIPS_PER_BATCH + 1)


def bootstrap_p(differences: np.ndarray, groups: float) -> float | None:
    """Test any metric by Student's t, given its difference and then that in each resample.

    The resamples' variance is too small by (groups - 1) / groups. It is 0 if all groups agree,
    so the p-value is kept above the chance that they all favour one model.
    """
    observed, draws = differences[0], differences[1:][~np.isnan(differences[1:])]
    if groups < 2 or len(draws) < 2:
        return None
    if abs(observed) < _TINY:
        return 1.0
    error = max(draws.std(ddof=1), _TINY) * np.sqrt(groups / (groups - 1))
    p = 2 * stdtr(groups - 1, -abs(observed) / error)
    return float(max(p, 2 ** (1 - groups)))


def effective_groups(groups: Sequence[str]) -> float:
    """Count the groups of some scans. By Kish's formula, unequal ones count as fewer."""
    sizes = np.array(list(Counter(groups).values()))
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values, so that the chance of any false positive among them is the stated one."""
    corrected, highest = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = max(highest, (len(p_values) - rank) * p_values[index])
        corrected[index] = min(highest, 1.0)
    return corrected
