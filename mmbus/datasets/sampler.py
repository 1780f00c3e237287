"""Draw small hospitals, rare labels or patients with few scans more often."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mmengine.dataset import DefaultSampler

from mmbus.errors import MmbusError
from mmbus.registry import register

KEYS = ("site", "group", "label")


@register("DATA_SAMPLERS")
class BalancedSampler(DefaultSampler):
    """An epoch keeps its length, and each scan comes as near to its share of it as it can.

    Args:
        by: What to balance, of "site", "group" (a patient with any duplicates) and "label".
            With several, each combination counts as one kind.
        strength: At 1 all kinds are drawn equally often, and at 0 all scans.
    """

    def __init__(
        self, dataset: Any, by: str | Sequence[str] = "site", strength: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(dataset, **kwargs)
        keys = [by] if isinstance(by, str) else by
        if not set(keys) <= set(KEYS) or not self.shuffle:
            raise MmbusError(f"BalancedSampler shuffles, and balances by any of {KEYS}.")
        scans = (dataset.get_data_info(index) for index in range(len(dataset)))
        kinds = [tuple(scan[key] for key in keys) for scan in scans]
        counts = Counter(kinds)
        weights = np.array([counts[kind] for kind in kinds], float) ** -strength
        self.shares = weights / weights.sum()

    def __iter__(self) -> Iterator[int]:
        rng = np.random.default_rng([self.seed, self.epoch])
        # Lay the scans' shares end to end, and draw at even steps along them. Unlike independent
        # draws, this gives each scan its expected count, rounded up or down.
        order = rng.permutation(len(self.shares))
        borders = self.shares[order].cumsum()[:-1]
        evenly_spaced = (np.arange(self.total_size) + rng.random()) / self.total_size
        drawn = order[np.searchsorted(borders, evenly_spaced)]
        of_this_process = rng.permutation(drawn)[self.rank :: self.world_size]
        return iter(of_this_process.tolist())
