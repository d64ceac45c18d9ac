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
