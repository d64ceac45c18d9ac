"""The edge histogram of Sreedevi's database revision paper, section II.B."""

import numpy as np
from numpy.typing import NDArray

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
    slopes = responses(grey, (rows, columns))[:KINDS]
    wins = slopes >= np.maximum(slopes.max(axis=0), THRESHOLD)
    for kind in range(1, KINDS):  # a tie goes to the first
        wins[kind] &= ~wins[:kind].any(axis=0)
    strips = wins.reshape(KINDS, GRID, -1, columns).sum(axis=2, dtype=np.uint8)
    blocks = strips.reshape(KINDS, GRID * GRID, -1).sum(axis=2).T.ravel()
    return np.asarray(np.rint(blocks * (255 * GRID * GRID / (rows * columns))), np.uint8)
