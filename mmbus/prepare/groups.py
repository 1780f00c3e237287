"""Groups: the scans that must stay on one side of every split."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def join(
    hashes: Sequence[str], pairs: Sequence[tuple[int, int]], *keys: Sequence[str]
) -> list[str]:
    """Join the ``pairs`` of scans, and those that share their hash or a key that is not blank.

    Return each scan's group, named by the lowest pixel hash in it.
    """
    links = list(pairs)
    for values in (hashes, *keys):
        first: dict[Hashable, int] = {}
        links += [(first.setdefault(value, i), i) for i, value in enumerate(values) if value]
    graph = coo_array((np.ones(len(links)), np.array(links).T), shape=(len(hashes),) * 2)
    _, components = connected_components(graph, directed=False)
    names: dict[int, str] = {}
    for digest, component in sorted(zip(hashes, components, strict=True)):
        names.setdefault(component, digest)
    return [names[component] for component in components]


def pseudonyms(keys: Sequence[str]) -> list[str]:
    """Number patients as they appear. Unlike a hash, that can't be traced back by guessing."""
    numbers = {key: number for number, key in enumerate(filter(None, dict.fromkeys(keys)), 1)}
    return [f"dicom-{numbers[key]:04d}" if key else "" for key in keys]
