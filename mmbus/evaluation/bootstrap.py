"""Every figure is a function of (R, N) weights: how often each of N scans counts, in R draws.

One row of ones gives the figure itself. Zeros narrow it to a stratum, and resampled counts give
its interval. A figure with nothing to count is NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

RESAMPLES = 1000
Figures = dict[str, np.ndarray]


class Task(Protocol):
    """``per_scan`` has the (N,) values of the metrics that are a mean over scans.

    A scan that does not count in one has NaN there.
    """

    size: int
    per_scan: dict[str, np.ndarray]

    def figures(self, weights: np.ndarray) -> Figures: ...


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. ``None`` means undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None


def plain(task: Task) -> dict[str, float]:
    """Return a task's figures with every scan counted once."""
    return {name: float(row[0]) for name, row in task.figures(np.ones((1, task.size))).items()}


def resample(groups: Sequence[str], resamples: int = RESAMPLES, seed: int = 0) -> np.ndarray:
    """Return a row of ones, then rows that draw whole groups with replacement."""
    names, members = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(seed).integers(len(names), size=(resamples, len(names)))
    counts = np.array([np.bincount(draw, minlength=len(names)) for draw in draws], np.float32)
    return np.vstack([np.ones(len(groups), np.float32), counts[:, members]])


def estimate(values: np.ndarray) -> Estimate:
    """Summarise one figure under the weights of :func:`resample`, by its percentiles."""
    value, draws = values[0], values[1:][~np.isnan(values[1:])]
    if np.isnan(value):
        return Estimate(None)
    return Estimate(
        float(value), *(np.percentile(draws, [2.5, 97.5]).tolist() if len(draws) else ())
    )


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Average (N,) values over the scans for which they are not NaN."""
    return ratio(weights @ np.nan_to_num(values), weights @ ~np.isnan(values))


def means(weights: np.ndarray, per_scan: dict[str, np.ndarray]) -> Figures:
    return {name: mean(weights, values) for name, values in per_scan.items()}


def mean_of_defined(rows: Sequence[np.ndarray]) -> np.ndarray:
    return ratio(np.nansum(rows, 0), np.sum(~np.isnan(rows), 0))
