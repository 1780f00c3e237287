"""Find the copies of each scan, and its neighbouring frames, among all scans of a data set.

Comparing every pair would take too long, so each scan's keypoints vote for a few candidates.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import PurePath
from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from mmbus.data.keypoints import KeypointIndex
from mmbus.prepare.groups import components
from mmbus.prepare.signatures import Signature, similarity

# Keypoints of each view that are searched. A mirror image is an exact copy, so a few will do.
SEARCHED = 130
SEARCHED_IN_MIRROR = 40
NEIGHBOURS = 6  # that each keypoint votes for
CANDIDATES = 4  # at most: the scans that one is aligned with and compared to
MIN_VOTES = 0.7  # of a candidate
MIN_CORRELATION = 0.44  # of a duplicate's texture

Pair = tuple[int, int]
# Roboflow names each augmented copy of a.png like a_png.rf.HASH.jpg.
_EXPORTED = re.compile(r"(.+?)(_(png|jpe?g|bmp|tiff?|webp|dcm))*\.rf\.[0-9a-z]+", re.IGNORECASE)


class _Candidate(NamedTuple):
    """Two scans that may be duplicates, the lower number first."""

    first: int
    second: int
    is_mirrored: bool


def find_pairs(signatures: Sequence[Signature]) -> list[Pair]:
    """Return pairs of scans that are duplicates: enough to link all copies of each scan."""
    everything = list(range(len(signatures)))
    pairs = _search(signatures, everything, among=everything)

    # A scan with many close copies has no other neighbours. One of them looks again, alone.
    set_of = components(len(signatures), pairs)
    large_sets = np.flatnonzero(np.bincount(set_of) >= NEIGHBOURS)
    crowds = [np.flatnonzero(set_of == number) for number in large_sets]
    if crowds:
        hidden = {int(i) for crowd in crowds for i in crowd[1:]}
        rest = [i for i in everything if i not in hidden]
        pairs += _search(signatures, [int(crowd[0]) for crowd in crowds], among=rest)
    return pairs


def pairs_by_name(sources: Sequence[str], labels: Sequence[str]) -> list[Pair]:
    """Pair the files that an export names after one original, and that original too.

    The label must agree, because class folders often number their files alike.
    """
    namesakes, exported = defaultdict(list), set()
    for i, (source, label) in enumerate(zip(sources, labels, strict=True)):
        path = PurePath(source)
        match = _EXPORTED.match(path.name)
        original = match[1] if match else path.stem
        key = label, *re.findall(r"[^\W_]+", original.casefold())
        namesakes[key].append(i)
        if match:
            exported.add(key)
    pairs: list[Pair] = []
    for key in exported:
        first, *others = namesakes[key]
        pairs += [(first, other) for other in others]
    return sorted(pairs)


def _search(signatures: Sequence[Signature], scans: list[int], among: list[int]) -> list[Pair]:
    """Return the duplicates that ``scans`` have ``among`` these."""
    descriptors = [signatures[i].strongest(SEARCHED) for i in among]
    owners = np.repeat(among, [len(rows) for rows in descriptors])
    if len(owners) < NEIGHBOURS:
        return []
    index = KeypointIndex(np.concatenate(descriptors, dtype=np.float32), owners, trees=2)

    def partners(i: int, searched: np.ndarray) -> list[int]:
        """Return the other scans that these keypoints of scan ``i`` vote for."""
        if not len(searched):
            return []
        votes = index.votes(searched.astype(np.float32), NEIGHBOURS, len(signatures))
        votes[i] = 0
        return [int(j) for j in np.argsort(-votes)[:CANDIDATES] if votes[j] >= MIN_VOTES]

    def candidates(i: int) -> list[_Candidate]:
        plain = partners(i, signatures[i].strongest(SEARCHED))
        in_mirror = partners(i, signatures[i].mirror().strongest(SEARCHED_IN_MIRROR))
        found = [(j, False) for j in plain] + [(j, True) for j in in_mirror]
        return [_Candidate(min(i, j), max(i, j), is_mirrored) for j, is_mirrored in found]

    def is_duplicate(candidate: _Candidate) -> bool:
        first, second = signatures[candidate.first], signatures[candidate.second]
        if candidate.is_mirrored:
            first = first.mirror()
        return similarity(first, second) >= MIN_CORRELATION

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool, threadpool_limits(1, "blas"):
        tried = sorted({each for found in pool.map(candidates, scans) for each in found})
        confirmed = list(pool.map(is_duplicate, tried))
    return [(each.first, each.second) for each in compress(tried, confirmed)]
