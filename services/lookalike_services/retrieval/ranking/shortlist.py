"""The first pass: estimates for every row of a large collection, and the best rows by them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.replica.lookup import Mask, Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot

BLOCK = 65_536
"""Rows that are estimated together: few enough for their intermediate arrays to stay in the cache."""

MOST_THREADS = 8  # beyond that, memory is the limit
_helpers = ThreadPoolExecutor(MOST_THREADS - 1, "scan")
_helper_count = 0
_STRIDE = 61


def use_threads(count: int) -> None:
    global _helper_count
    _helper_count = min(count, MOST_THREADS) - 1


def estimate_all(snapshot: Snapshot, estimate: Callable[[slice], Floats]) -> Floats:
    """Idle cores help. On a busy server the caller does the work itself, and waits for no one."""
    estimates = np.empty(len(snapshot.live), np.float32)
    starts = iter(range(0, len(estimates), BLOCK))

    def work() -> None:
        for start in starts:
            block = slice(start, min(start + BLOCK, len(estimates)))
            estimates[block] = estimate(block)

    helping = [_helpers.submit(work) for _ in range(min(_helper_count, len(estimates) // BLOCK))]
    work()
    for helper in helping:
        if not helper.cancel():
            helper.result()
    return estimates


def top_rows(snapshot: Snapshot, values: Floats, mask: Mask, count: int) -> Rows:
    """The `count` rows of the mask with the highest values, in row order."""
    # A sample gives a floor that all but a few thousand rows fail, which is cheaper than ordering them.
    sample = values[::_STRIDE][mask[::_STRIDE]]
    place = 3 * count // (2 * _STRIDE) + 10
    rows = np.empty(0, np.int64)
    if place < len(sample):
        rows = np.flatnonzero(values >= np.partition(sample, -place)[-place])
        rows = rows[mask[rows]]
    if len(rows) < count:
        rows = np.flatnonzero(mask)
    if len(rows) > count:
        passing = values[rows]
        rows = rows[passing >= np.partition(passing, -count)[-count]]
    if len(rows) > count:  # a tie for the last place
        rows = np.sort(Ranking(rows, values[rows]).best(snapshot, count).rows)
    return rows
