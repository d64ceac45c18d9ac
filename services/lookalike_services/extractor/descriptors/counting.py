"""Histograms of small codes, in which most descriptors end."""

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats

_CHUNK = 16384  # stays in the first-level cache, and its counts fit in 16 bits


def counts(codes: NDArray[np.uint8], bins: int) -> Floats:
    """How often each code below `bins` occurs. Higher codes mark pixels that do not count."""
    histogram = np.zeros(bins, np.float32)
    _count(codes.ravel(), histogram)
    return histogram


def shares(histogram: Floats) -> Floats:
    """Counts as fractions of their sum. An empty histogram favours no bin."""
    total = histogram.sum()
    return histogram / total if total else np.full_like(histogram, 1 / histogram.size)


@kernel
def _count(codes: NDArray[np.uint8], histogram: Floats) -> None:
    # For few bins, a vectorised pass for each is faster than one pass of scattered increments.
    for start in range(0, len(codes), _CHUNK):
        chunk = codes[start : start + _CHUNK]
        for code in range(len(histogram)):
            count = np.uint16(0)
            for index in range(len(chunk)):
                count = np.uint16(count + (chunk[index] == np.uint8(code)))
            histogram[code] += count
