"""The edge histogram of Sreedevi's database revision paper, section II.B."""

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

GRID = 4
BLOCK = 4
KINDS = 4
THRESHOLD = 11
"""The weakest filter response that counts as an edge, in grey levels, as in MPEG-7."""


def edge_histogram(grey: Pixels) -> NDArray[np.uint8]:
    """Shape (64,): in each of 4x4 sub-images, the share of 4x4-pixel blocks whose strongest edge is
    vertical, horizontal, diagonal or anti-diagonal, with 255 as all. Sides are multiples of 16.
    """
    blocks = np.zeros((GRID, GRID, KINDS), np.float32)
    _count_edges(grey, blocks)
    return np.rint(blocks.ravel() * (255 * (GRID * BLOCK) ** 2 / grey.size)).astype(np.uint8)


@kernel
def _count_edges(grey: Pixels, blocks: Floats) -> None:
    rows, columns = grey.shape[0] // BLOCK, grey.shape[1] // BLOCK
    for row in range(rows):
        for column in range(columns):
            north_west = north_east = south_west = south_east = 0  # the sums of the block's quarters
            for pixel in range(4):
                y, x = BLOCK * row + pixel // 2, BLOCK * column + pixel % 2
                north_west += grey[y, x]
                north_east += grey[y, x + 2]
                south_west += grey[y + 2, x]
                south_east += grey[y + 2, x + 2]
            falling, rising = north_west - south_east, north_east - south_west
            # Squared, the responses stay whole numbers in spite of the diagonal filters' root of two.
            responses = (falling - rising) ** 2, (falling + rising) ** 2, 2 * falling**2, 2 * rising**2
            strongest, kind = responses[0], 0
            for other in range(1, KINDS):
                kind = other if responses[other] > strongest else kind
                strongest = max(strongest, responses[other])
            blocks[row * GRID // rows, column * GRID // columns, kind] += strongest >= (4 * THRESHOLD) ** 2
