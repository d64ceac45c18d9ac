"""A bank of 3x3 filters, applied and averaged over cells in one pass."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

FILTERS = 5

_GAINS = np.array([1 / 8, 1 / 8, 0.5**0.5 / 8, 0.5**0.5 / 8, 1 / 4], np.float32)[:, None, None]


def responses(plane: Pixels, cells: tuple[int, ...]) -> Floats:
    """Shape (5, *cells): each cell's mean absolute response, for square cells of up to 16 pixels a side.

    The first four are Sobel slopes, in grey levels per pixel, across vertical, horizontal, diagonal
    and anti-diagonal edges. The fifth, a quarter of the Laplacian, responds to spots and thin lines.
    """
    side = plane.shape[0] // cells[0]
    if plane.shape != (side * cells[0], side * cells[1]):
        raise ValueError(f"a plane of shape {plane.shape} does not divide into {cells} square cells")
    sums = np.zeros((FILTERS, *cells), np.float32)
    padded = np.asarray(cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REFLECT_101), np.uint8)
    _pool_responses(padded, np.zeros((FILTERS, plane.shape[1]), np.int16), sums)
    return sums * (_GAINS / np.float32(side * side))


@kernel
def _pool_responses(padded: Pixels, strip: NDArray[np.int16], sums: Floats) -> None:
    width = strip.shape[1]
    side = width // sums.shape[2]
    for row in range(sums.shape[1]):
        for y in range(row * side, (row + 1) * side):
            above, level, below = padded[y], padded[y + 1], padded[y + 2]
            for x in range(width):
                falling, rising = np.int16(below[x + 2] - above[x]), np.int16(above[x + 2] - below[x])
                across = np.int16(falling + rising + 2 * np.int16(level[x + 2] - level[x]))
                down = np.int16(falling - rising + 2 * np.int16(below[x + 1] - above[x + 1]))
                strip[0, x] += abs(across)
                strip[1, x] += abs(down)
                strip[2, x] += abs(np.int16(across + down))
                strip[3, x] += abs(np.int16(across - down))
            for x in range(width):
                around = above[x + 1] + below[x + 1] + level[x] + level[x + 2]
                strip[4, x] += abs(np.int16(np.int16(around) - 4 * level[x + 1]))
        for response in range(FILTERS):
            line, pooled = strip[response], sums[response, row]
            for offset in range(side):
                for column in range(len(pooled)):
                    pooled[column] += line[np.uint64(column * side + offset)]
            for x in range(width):
                line[x] = 0
