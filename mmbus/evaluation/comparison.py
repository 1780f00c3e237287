"""Several models on the same scans: their metrics, and each one's difference from the first."""

from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmbus.data.dataset import CLASSES, Record
from mmbus.evaluation.bootstrap import Estimate, Figures, estimate, mean_of_defined, resample
from mmbus.evaluation.intervals import estimates
from mmbus.evaluation.scorer import Scorer
from mmbus.evaluation.significance import bootstrap_p, effective_groups, holm, sign_flip_p

Estimates = dict[str, Estimate]
Chosen = dict[Hashable, Set[str]]  # the ids of the scans that count in each repeat
_WHATEVER_THE_CLASS = ("agnostic_", "pooled_", "froc")


class Resamples:
    """One set of resamples of some scans. Models that share it are paired."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self._columns = {record.id: number for number, record in enumerate(records)}
        self._weights = resample([record.group for record in records])
        self._groups = np.unique([record.group for record in records], return_inverse=True)[1]

    def weights(self, records: Sequence[Record]) -> np.ndarray:
        return self._weights[:, self._columns_of(records)]

    def sum_by_group(self, records: Sequence[Record], values: np.ndarray) -> np.ndarray:
        return np.bincount(self._groups[self._columns_of(records)], values, self._groups.max() + 1)

    def _columns_of(self, records: Sequence[Record]) -> list[int]:
        return [self._columns[record.id] for record in records]


@dataclass
class Difference:
    """A model's metric minus the first model's. A p-value is ``None`` if groups are too few."""

    estimate: Estimate
    p: float | None
    p_holm: float | None = None


class ScoredModel:
    """A model's predictions. Metrics are averaged over its ``repeats``, such as one per seed."""

    def __init__(self, name: str, repeats: dict[Hashable, Scorer], resamples: Resamples) -> None:
        self.name, self.repeats, self.resamples = name, repeats, resamples
        self.scans: Chosen = {
            key: {record.id for record in scorer.records} for key, scorer in repeats.items()
        }

    @property
    def first(self) -> Scorer:
        """The repeat that curves and pictures show."""
        return next(iter(self.repeats.values()))

    def estimates(self, within: Set[str] | None = None) -> Estimates:
        """Return the metrics of all its scans, or of those among the given ids."""
        chosen = self.scans if within is None else self._shared(dict.fromkeys(self.scans, within))
        return estimates(self._figures(chosen), self._records(chosen))

    def count(self, within: Set[str]) -> int:
        return len(self._records(self._shared(dict.fromkeys(self.scans, within))))

    def minus(self, other: "ScoredModel") -> dict[str, Difference]:
        """Compare the metrics that both have, on the repeats and scans that both have."""
        chosen = self._shared(other.scans)
        mine, theirs = self._figures(chosen), other._figures(chosen)
        differences = {}
        for name in (name for name in mine if name in theirs):
            gaps = mine[name] - theirs[name]
            if np.isnan(gaps[0]):
                p = None
            elif any(name in self.repeats[key].per_scan for key in chosen):
                p = sign_flip_p(self._by_group(name, chosen) - other._by_group(name, chosen))
            else:
                p = bootstrap_p(gaps, _groups_behind(name, self._records(chosen)))
            differences[name] = Difference(estimate(gaps), p)
        return differences

    def _shared(self, others: Chosen) -> Chosen:
        both = {key: ids & others[key] for key, ids in self.scans.items() if key in others}
        return {key: ids for key, ids in both.items() if ids}

    def _records(self, chosen: Chosen) -> list[Record]:
        ids = {name for each in chosen.values() for name in each}
        return [record for record in self.resamples.records if record.id in ids]

    def _counts(self, key: Hashable, chosen: Chosen) -> np.ndarray:
        """Whether each scan of a repeat is chosen."""
        return np.array([record.id in chosen[key] for record in self.repeats[key].records])

    def _figures(self, chosen: Chosen) -> Figures:
        return self._overall if chosen == self.scans else self._average(chosen)

    @cached_property
    def _overall(self) -> Figures:
        return self._average(self.scans)

    def _average(self, chosen: Chosen) -> Figures:
        each = []
        for key in chosen:
            scorer = self.repeats[key]
            weights = self.resamples.weights(scorer.records)
            each.append(scorer.figures(weights * self._counts(key, chosen)))
        names = dict.fromkeys(name for figures in each for name in figures)
        return {
            name: mean_of_defined([figures[name] for figures in each if name in figures])
            for name in names
        }

    def _by_group(self, name: str, chosen: Chosen) -> np.ndarray:
        """Split a metric that is a mean over scans into what each group adds to it."""
        parts = []
        for key in chosen:
            scorer = self.repeats[key]
            values = np.where(self._counts(key, chosen), scorer.per_scan.get(name, np.nan), np.nan)
            if count := np.count_nonzero(~np.isnan(values)):
                shares = np.nan_to_num(values) / count
                parts.append(self.resamples.sum_by_group(scorer.records, shares))
        return np.mean(parts, axis=0)


def differences_from_first(models: Sequence[ScoredModel]) -> list[dict[str, Difference]]:
    """Return each model's differences, the first having none. Holm's correction is per metric."""
    found = [model.minus(models[0]) for model in models[1:]]
    for name in {name for differences in found for name in differences}:
        tested = [each[name] for each in found if name in each and each[name].p is not None]
        corrected = holm([each.p for each in tested if each.p is not None])
        for difference, p in zip(tested, corrected, strict=True):
            difference.p_holm = p
    return [{}, *found]


def _groups_behind(name: str, records: Sequence[Record]) -> float:
    """A metric that tells the classes apart is only as sure as its rarer class allows."""
    if name.startswith(_WHATEVER_THE_CLASS):
        groups = [[record.group for record in records if record.label != "normal"]]
    else:
        groups = [[r.group for r in records if r.label == label] for label in CLASSES]
    return min((effective_groups(each) for each in groups if each), default=0)
