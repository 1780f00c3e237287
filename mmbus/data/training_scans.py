"""What a model trained on, and which other scans are copies of that."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from mmbus.catalog import WEIGHTS
from mmbus.data.dataset import Dataset, is_dataset
from mmbus.data.fingerprints import Fingerprints, fingerprint
from mmbus.io.files import read_json
from mmbus.io.images import read_scan

Value = TypeVar("Value")


@dataclass(frozen=True)
class TrainingScans:
    """The pixel hashes of a model's training scans, and their fingerprints by hash.

    A scan without a fingerprint, as in an older checkpoint, is recognised by its hash alone.
    The ``images`` that methods take are image files by their pixel hash.
    """

    hashes: frozenset[str] = frozenset()
    fingerprints: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, content: Mapping[str, Any]) -> "TrainingScans":
        """Read them from a checkpoint's stamp, an export's recipe or a predictions file."""
        return cls(frozenset(content.get("trained_on") or ()), content.get("fingerprints") or {})

    @classmethod
    def union(cls, parts: Iterable["TrainingScans"]) -> "TrainingScans":
        hashes: set[str] = set()
        fingerprints: dict[str, str] = {}
        for part in parts:
            hashes |= part.hashes
            fingerprints |= part.fingerprints
        return cls(frozenset(hashes), fingerprints)

    def stored(self) -> dict[str, Any]:
        """Return the fields that ``read`` takes."""
        fingerprints = dict(sorted(self.fingerprints.items()))
        return {"trained_on": sorted(self.hashes), "fingerprints": fingerprints}

    def adding(self, images: Mapping[str, Path]) -> "TrainingScans":
        new = {digest: path for digest, path in images.items() if digest not in self.fingerprints}
        fingerprints = {**self.fingerprints, **_of_each(fingerprint, new)}
        return TrainingScans(self.hashes.union(images), fingerprints)

    def without_shipped_fingerprints(self) -> "TrainingScans":
        """Leave out what every installation has. That keeps predictions files small."""
        shipped = _shipped_fingerprints() if self.fingerprints else {}
        own = {digest: text for digest, text in self.fingerprints.items() if digest not in shipped}
        return TrainingScans(self.hashes, own)

    def with_shipped_fingerprints(self) -> "TrainingScans":
        shipped = _shipped_fingerprints() if self.hashes else {}
        known = {digest: text for digest, text in shipped.items() if digest in self.hashes}
        return TrainingScans(self.hashes, {**known, **self.fingerprints})

    def hashes_with_copies(self, images: Mapping[str, Path]) -> frozenset[str]:
        """Return the training scans' hashes, and those of their copies among ``images``."""
        unknown = {digest: path for digest, path in images.items() if digest not in self.hashes}
        if not unknown or not self.fingerprints:
            return self.hashes
        tolerated = _split_by_image(unknown.values())
        texts = [text for digest, text in self.fingerprints.items() if digest not in tolerated]
        if not texts:
            return self.hashes
        is_copy = _earlier_checks(frozenset(texts))
        if unchecked := {digest: path for digest, path in unknown.items() if digest not in is_copy}:
            is_copy.update(_of_each(Fingerprints(texts).has_copy, unchecked))
        return self.hashes | {digest for digest in unknown if is_copy[digest]}


@lru_cache(maxsize=32)
def _earlier_checks(fingerprints: frozenset[str]) -> dict[str, bool]:
    """Return which pixel hashes were found to be copies. Models of one fold share these checks."""
    return {}


def _shipped_fingerprints() -> Mapping[str, str]:
    return TrainingScans.read(read_json(WEIGHTS / "model.json")).fingerprints


def _split_by_image(paths: Iterable[Path]) -> set[str]:
    """Return the hashes in these files' data sets that have ``--split paper``.

    That split lets a data set's own duplicates cross it on purpose.
    """
    roots = {path.parent.parent for path in paths}
    datasets = [Dataset(root) for root in roots if is_dataset(root)]
    by_image = [dataset for dataset in datasets if dataset.info["split"] == "paper"]
    return {digest for dataset in by_image for digest in dataset.manifest["hash"]}


def _of_each(work: Callable[[np.ndarray], Value], images: Mapping[str, Path]) -> dict[str, Value]:
    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        values = pool.map(lambda path: work(read_scan(path)), images.values())
        return dict(zip(images, values, strict=True))
