"""Tamura's texture features as the vectors of Sreena and George (2013), section II.A."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.descriptors.counting import counts, shares
from lookalike_services.extractor.scaling import Pixels

SIZES = 6
MARGIN = 2 ** (SIZES - 1)
GRID = 5
DIRECTIONS = 16
EDGE_THRESHOLD = 12

_BIN_SLOPES = np.tan((np.arange(DIRECTIONS // 2) + 0.5) * np.pi / DIRECTIONS).astype(np.float32)


def coarseness(grey: Pixels) -> Floats:
    """Shape (6,): the share of pixels whose best window has side 2^k, for k = 0..5.

    The best window gives the largest difference between the means of the two windows that meet at
    the pixel, side by side or one above the other. Ties go to the larger; borders are mirrored.
    """
    padded = cv2.copyMakeBorder(grey, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REFLECT)
    best = np.empty(grey.shape, np.uint8)
    _best_sizes(np.asarray(cv2.integral(padded), np.int32), np.empty(grey.shape[1], np.int32), best)
    return shares(counts(best, SIZES))


def contrast(grey: Pixels) -> Floats:
    """Shape (25,): deviation / kurtosis^(1/4) in a 5x5 grid, from 0 (flat) to 1 (half black, half white)."""
    blocks = np.zeros(GRID * GRID, np.float32)
    _block_contrasts(grey, np.empty((3, grey.shape[1]), np.float32), blocks)
    return blocks


def directionality(grey: Pixels) -> Floats:
    """Shape (16,): the share of edge pixels whose Prewitt gradient points nearest to k * 180 / 16 degrees."""
    bins = np.empty(grey.shape, np.uint8)
    _direction_bins(np.asarray(cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE), np.uint8), bins)
    return shares(counts(bins, DIRECTIONS))


@kernel
def _best_sizes(integral: NDArray[np.int32], keys: NDArray[np.int32], best: Pixels) -> None:
    height, width = best.shape
    for y in range(height):
        for x in range(width):
            keys[x] = 0
        for k in range(SIZES):
            side, row = 1 << k, MARGIN + y
            before, after = side // 2, side - side // 2
            # Each difference of two window sums is a second difference of the integral image.
            # Unsigned offsets spare the check for negative indices, so the loop vectorises.
            left, middle, right = np.uint64(MARGIN - side), np.uint64(MARGIN), np.uint64(MARGIN + side)
            first, last = np.uint64(MARGIN - before), np.uint64(MARGIN + after)
            top, bottom = integral[row - before], integral[row + after]
            above, level, below = integral[row - side], integral[row], integral[row + side]
            shift = 2 * (SIZES - 1 - k) + 3  # to a common area, with three low bits left for k
            for x in range(width):
                at = np.uint64(x)
                across = bottom[at + left] - 2 * bottom[at + middle] + bottom[at + right]
                across -= top[at + left] - 2 * top[at + middle] + top[at + right]
                down = above[at + last] - 2 * level[at + last] + below[at + last]
                down -= above[at + first] - 2 * level[at + first] + below[at + first]
                difference = max(np.int32(abs(np.int32(across))), np.int32(abs(np.int32(down))))
                keys[x] = max(keys[x], np.int32(difference * np.int32(1 << shift) + k))
        for x in range(width):
            best[y, x] = keys[x] & 7


@kernel
def _block_contrasts(grey: Pixels, columns: Floats, blocks: Floats) -> None:
    # Summing down whole rows first keeps the inner loops long.
    height, width = grey.shape
    means, squares, fourths = columns[0], columns[1], columns[2]
    for row in range(GRID):
        band = grey[row * height // GRID : (row + 1) * height // GRID]
        for x in range(width):
            means[x] = squares[x] = fourths[x] = 0
        for y in range(len(band)):
            for x in range(width):
                means[x] += band[y, x]
        for column in range(GRID):
            inside = means[column * width // GRID : (column + 1) * width // GRID]
            inside[:] = inside.sum() / (len(band) * len(inside))
        for y in range(len(band)):
            for x in range(width):
                square = (band[y, x] - means[x]) * (band[y, x] - means[x])
                squares[x] += square
                fourths[x] += square * square
        for column in range(GRID):
            left, right = column * width // GRID, (column + 1) * width // GRID
            second, fourth = squares[left:right].sum(), fourths[left:right].sum()
            if fourth > 0:
                area = len(band) * (right - left)
                blocks[row * GRID + column] = second / area / (fourth / area) ** 0.25 / 127.5


@kernel
def _direction_bins(padded: Pixels, bins: Pixels) -> None:
    height, width = bins.shape
    for y in range(height):
        above, level, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(width):
            falling = np.float32(below[x + 2]) - np.float32(above[x])
            rising = np.float32(above[x + 2]) - np.float32(below[x])
            across = falling + rising + np.float32(level[x + 2]) - np.float32(level[x])
            down = falling - rising + np.float32(below[x + 1]) - np.float32(above[x + 1])
            steps = 0  # counting the bin borders below the slope needs no arctangent
            for border in range(DIRECTIONS // 2):
                steps += abs(down) > abs(across) * _BIN_SLOPES[border]
            direction = (-steps if across * down < 0 else steps) & (DIRECTIONS - 1)
            bins[y, x] = direction if abs(across) + abs(down) >= 2 * EDGE_THRESHOLD else DIRECTIONS
