"""Work on a stream of scans on several cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import cv2

Done = TypeVar("Done")
MAX_THREADS = 4


def ahead(work: Callable[..., Done], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Done]:
    """Like ``starmap``, on a few threads, while this one decodes the next jobs."""
    threads = min(cv2.getNumberOfCPUs(), MAX_THREADS)
    pending: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            pending.append(pool.submit(work, *job))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
