"""Groups: the scans that must stay on one side of every split."""

from collections.abc import Sequence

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
        links += _links_of_equals(values)
    numbers = components(len(hashes), links)
    names: dict[int, str] = {}
    for digest, number in sorted(zip(hashes, numbers, strict=True)):
        names.setdefault(number, digest)
    return [names[number] for number in numbers]


def _links_of_equals(values: Sequence[str]) -> list[tuple[int, int]]:
    """Link each scan to the first one with the same value, unless that is blank."""
    first_with: dict[str, int] = {}
    links = []
    for scan, value in enumerate(values):
        if value:
            links.append((first_with.setdefault(value, scan), scan))
    return links


def components(count: int, links: Sequence[tuple[int, int]]) -> np.ndarray:
    """Number ``count`` scans so that those which a chain of links joins share a number."""
    ends = np.array(links, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), ends), shape=(count, count))
    _, numbers = connected_components(graph, directed=False)
    return numbers
