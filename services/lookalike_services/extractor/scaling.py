"""Copies of a picture at other sizes."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Shape (height, width) for one plane, or (height, width, 3)."""


def fitted(width: int, height: int, longest: int) -> tuple[int, int]:
    """The size with the same proportions that fits in a square. It is never larger, and never empty."""
    scale = min(1.0, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Bilinear steps of at most a half: no pixel is skipped, at a fraction of area averaging's cost."""
    while pixels.shape[:2] != (height, width):
        step = max(width, (pixels.shape[1] + 1) // 2), max(height, (pixels.shape[0] + 1) // 2)
        pixels = cast("Pixels", cv2.resize(pixels, step, interpolation=cv2.INTER_LINEAR))
    return pixels


def converted(rgb: Pixels, code: int) -> Pixels:
    """The picture in another of OpenCV's colour spaces."""
    return cast("Pixels", cv2.cvtColor(rgb, code))


def pyramid(grey: Pixels) -> tuple[Pixels, ...]:
    """Copies with about 256, 128, 64 and 32 pixels squared, each exactly half the one before.

    They keep the picture's proportions, and so its angles, up to 16 to 1.
    """
    stretch = min(max(grey.shape[1] / grey.shape[0], 1 / 16), 16) ** 0.5
    width, height = round(32 * stretch), round(32 / stretch)
    levels = []
    for factor in (8, 4, 2, 1):
        grey = resized(grey, factor * width, factor * height)
        levels.append(grey)
    return tuple(levels)
