"""The grey-level co-occurrence statistics of Sreedevi's database revision paper, section II.A."""

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

LEVELS = 8

_SLOTS = LEVELS + 1  # the last stands for a neighbour outside the picture
_SQUARED_GAPS = (np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)) ** 2).ravel()


def cooccurrence(grey: Pixels) -> Floats:
    """Shape (4,): energy, entropy, contrast and homogeneity (equations 4 to 7).

    Each is the mean over four symmetric matrices, of neighbours at 0, 45, 90 and 135 degrees.
    """
    directed = _count_pairs(grey)
    symmetric = (directed + directed.transpose(0, 2, 1)).reshape(4, -1)
    matrices = symmetric / symmetric.sum(axis=1, keepdims=True)
    seen, mean = matrices[matrices > 0], matrices.sum(axis=0) / 4
    energy, entropy = seen @ seen / 4, -seen @ np.log(seen) / 4
    return np.array([energy, entropy, mean @ _SQUARED_GAPS, mean @ (1 / (1 + _SQUARED_GAPS))], np.float32)


@kernel
def _count_pairs(grey: Pixels) -> NDArray[np.uint32]:
    height, width = grey.shape
    padded = np.full((height + 1, width + 2), LEVELS, np.uint8)
    for y in range(height):
        for x in range(width):
            padded[y, x + 1] = grey[y, x] // (256 // LEVELS)
    triples = np.zeros((2, LEVELS, _SLOTS, _SLOTS), np.uint32)
    _count_triples(padded, np.empty((2, width), np.uint16), triples.reshape(2, -1))
    pairs = np.zeros((4, LEVELS, _SLOTS), np.uint32)
    for half, level, first, second in np.ndindex(triples.shape):
        pairs[half, level, second] += triples[half, level, first, second]
        pairs[2 + half, level, first] += triples[half, level, first, second]
    return pairs[:, :, :LEVELS]


@kernel
def _count_triples(padded: Pixels, codes: NDArray[np.uint16], triples: NDArray[np.uint32]) -> None:
    # Counting a pixel with two neighbours at once halves the increments, which cannot be vectorised.
    for y in range(len(padded) - 1):
        level, below = padded[y], padded[y + 1]
        for x in range(codes.shape[1]):
            codes[0, x] = (level[x + 1] * _SLOTS + level[x + 2]) * _SLOTS + below[x + 1]
            codes[1, x] = (level[x + 1] * _SLOTS + below[x]) * _SLOTS + below[x + 2]
        for x in range(codes.shape[1]):
            triples[0, codes[0, x]] += 1
            triples[1, codes[1, x]] += 1
