"""The picture in little, from which copies of it are recognised."""

import cv2

from lookalike_services.extractor.scaling import Pixels, converted, resized


def miniature(grey_256: Pixels) -> Pixels:
    """Shape (32, 32): the mean brightness of each cell of a grid."""
    return resized(grey_256, 32, 32)


def tints(rgb_128: Pixels) -> Pixels:
    """Shape (8, 8, 2): the mean chroma of each cell of a grid, coarser as it is in a JPEG."""
    return converted(resized(rgb_128, 8, 8), cv2.COLOR_RGB2YCrCb)[..., 1:]
