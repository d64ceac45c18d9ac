"""The edge histogram of Sreedevi's database revision paper, section II.B."""

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.descriptors.filters import responses
from lookalike_services.extractor.scaling import Pixels

GRID = 4
BLOCK = 4
KINDS = 4
THRESHOLD = 1.5
"""The gentlest slope that counts as an edge, in grey levels per pixel: 6 levels across a block."""


def edge_histogram(grey: Pixels) -> NDArray[np.uint8]:
    """Shape (64,): in each of 4x4 sub-images, the share of 4x4-pixel blocks whose strongest edge is
    vertical, horizontal, diagonal or anti-diagonal, with 255 as all. Sides are multiples of 16.
    """
    rows, columns = grey.shape[0] // BLOCK, grey.shape[1] // BLOCK
    blocks = _count_wins(responses(grey, (rows, columns))).ravel()
    return np.asarray(np.rint(blocks * (255 * GRID * GRID / (rows * columns))), np.uint8)


@kernel
def _count_wins(slopes: Floats) -> NDArray[np.int32]:
    _, rows, columns = slopes.shape
    wins = np.zeros((GRID, GRID, KINDS), np.int32)
    for y in range(rows):
        for part in range(GRID):
            tally = wins[y * GRID // rows, part]
            for x in range(part * columns // GRID, (part + 1) * columns // GRID):
                best, winner = slopes[0, y, x], 0
                for kind in range(1, KINDS):
                    winner = kind if slopes[kind, y, x] > best else winner  # a tie goes to the first
                    best = max(best, slopes[kind, y, x])
                tally[winner] += best >= THRESHOLD
    return wins
