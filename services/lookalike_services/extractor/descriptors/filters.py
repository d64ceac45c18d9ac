"""A bank of 3x3 filters, applied and averaged over cells in one pass."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

FILTERS = 5

_GAINS = np.array([1 / 8, 1 / 8, 0.5**0.5 / 8, 0.5**0.5 / 8, 1 / 4], np.float32)


def responses(plane: Pixels, cells: tuple[int, ...]) -> Floats:
    """Shape (5, *cells): each cell's mean absolute response, for square cells of 1, 2, 4, 8 or 16 pixels.

    The first four are Sobel slopes, in grey levels per pixel, across vertical, horizontal, diagonal
    and anti-diagonal edges. The fifth, a quarter of the Laplacian, responds to spots and thin lines.
    """
    side = plane.shape[0] // cells[0]
    if side not in (1, 2, 4, 8, 16) or plane.shape != (side * cells[0], side * cells[1]):
        raise ValueError(f"a plane of shape {plane.shape} does not divide into {cells} square cells")
    padded = np.asarray(cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REFLECT_101), np.uint8)
    means = np.empty((FILTERS, *cells), np.float32)
    _average(padded, side, means)
    return means


@kernel
def _average(padded: Pixels, side: int, means: Floats) -> None:
    _, rows, columns = means.shape
    strips = np.zeros((rows, FILTERS, columns * side), np.int16)
    _sum_strips(padded, strips)
    sums = strips.ravel().astype(np.float32)
    while len(sums) > means.size:
        sums = _add_pairs(sums)
    cells = sums.reshape(rows, FILTERS, columns)
    for row in range(rows):
        for kind in range(FILTERS):
            gain = _GAINS[kind] / np.float32(side * side)
            for column in range(columns):
                means[kind, row, column] = cells[row, kind, column] * gain


@kernel
def _sum_strips(padded: Pixels, strips: NDArray[np.int16]) -> None:
    height, width = padded.shape[0] - 2, padded.shape[1] - 2
    for y in range(height):
        above, level, below, row = padded[y], padded[y + 1], padded[y + 2], y * len(strips) // height
        for x in range(width):
            falling, rising = np.int16(below[x + 2] - above[x]), np.int16(above[x + 2] - below[x])
            across = np.int16(falling + rising + 2 * np.int16(level[x + 2] - level[x]))
            down = np.int16(falling - rising + 2 * np.int16(below[x + 1] - above[x + 1]))
            strips[row, 0, x] += abs(across)
            strips[row, 1, x] += abs(down)
            strips[row, 2, x] += abs(np.int16(across + down))
            strips[row, 3, x] += abs(np.int16(across - down))
        for x in range(width):
            around = np.int16(above[x + 1] + below[x + 1] + level[x] + level[x + 2])
            strips[row, 4, x] += abs(np.int16(around - 4 * level[x + 1]))


@kernel
def _add_pairs(values: Floats) -> Floats:
    sums = np.empty(len(values) // 2, np.float32)
    for index in range(len(sums)):
        sums[index] = values[2 * index] + values[2 * index + 1]
    return sums
