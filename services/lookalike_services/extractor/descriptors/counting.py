"""Histograms of small codes, in which most descriptors end."""

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats


def counts(codes: NDArray[np.uint8], bins: int) -> Floats:
    """How often each code below `bins` occurs. Higher codes mark pixels that do not count."""
    tallies = np.zeros((4, 256), np.uint32)
    _tally(codes.ravel(), tallies)
    return np.asarray(tallies[:, :bins].sum(axis=0), np.float32)


def shares(histogram: Floats) -> Floats:
    """Counts as fractions of their sum. An empty histogram favours no bin."""
    total = histogram.sum()
    return histogram / total if total else np.full_like(histogram, 1 / histogram.size)


@kernel
def _tally(codes: NDArray[np.uint8], tallies: NDArray[np.uint32]) -> None:
    # Neighbours often share a code; in separate tallies they need not wait for each other.
    for group in range(len(codes) // 4):
        for lane in range(4):
            tallies[lane, codes[4 * group + lane]] += 1
    for index in range(len(codes) // 4 * 4, len(codes)):
        tallies[0, codes[index]] += 1
