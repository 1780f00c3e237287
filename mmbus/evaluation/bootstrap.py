"""Every metric is a function of (R, N) weights: how often each of N scans counts, in R draws.

One row of ones gives the metric itself. Zeros narrow it to a stratum, and resampled counts give
its interval. A metric with nothing to count is NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

RESAMPLES = 1000
Figures = dict[str, np.ndarray]  # by a metric's name, its (R,) values


class Task(Protocol):
    """``per_scan`` has the (N,) values of the metrics that are a mean over scans.

    A scan that does not count in one has NaN there.
    """

    size: int
    per_scan: dict[str, np.ndarray]

    def figures(self, weights: np.ndarray) -> Figures: ...


@dataclass(frozen=True)
class Estimate:
    """A metric with its 95% interval. ``None`` means undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None


def plain(task: Task) -> dict[str, float]:
    """Return a task's metrics with every scan counted once."""
    return {name: float(row[0]) for name, row in task.figures(np.ones((1, task.size))).items()}


def resample(groups: Sequence[str], resamples: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """Return a row of ones, then rows that draw whole groups with replacement."""
    names, group_of_scan = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(seed).integers(len(names), size=(resamples, len(names)))
    per_group = np.array([np.bincount(draw, minlength=len(names)) for draw in draws], np.float32)
    per_scan = per_group[:, group_of_scan]
    return np.vstack([np.ones(len(groups), np.float32), per_scan])


def estimate(values: np.ndarray) -> Estimate:
    """Summarise one metric under the weights of :func:`resample`, by its percentiles."""
    value, resampled = values[0], values[1:]
    if np.isnan(value):
        return Estimate(None)
    defined = resampled[~np.isnan(resampled)]
    if not len(defined):
        return Estimate(float(value))
    low, high = np.percentile(defined, [2.5, 97.5]).tolist()
    return Estimate(float(value), low, high)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with NaN where there is nothing to divide by."""
    return part / np.where(whole > 0, whole, np.nan)


def mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Average (N,) values over the scans for which they are not NaN."""
    return ratio(weights @ np.nan_to_num(values), weights @ ~np.isnan(values))


def means(weights: np.ndarray, per_scan: dict[str, np.ndarray]) -> Figures:
    return {name: mean(weights, values) for name, values in per_scan.items()}


def mean_of_defined(rows: Sequence[np.ndarray]) -> np.ndarray:
    """Average arrays element by element, over those that are not NaN there."""
    return ratio(np.nansum(rows, axis=0), np.sum(~np.isnan(rows), axis=0))
