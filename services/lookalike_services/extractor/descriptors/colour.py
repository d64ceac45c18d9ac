"""The colour descriptors of Sreedevi's database revision paper, sections II.A and IV.A."""

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

BLOCK = 4
RGB_BINS = 4


def moments(hsv: Pixels) -> Floats:
    """Shape (6,): the means of the three planes, then their deviations (equations 1, 2), with 255 as 1."""
    means, deviations = cv2.meanStdDev(hsv)
    count = hsv.shape[0] * hsv.shape[1]
    sample_deviations = deviations * (count / (count - 1)) ** 0.5
    return np.asarray(np.concatenate((means, sample_deviations)).ravel() / 255, np.float32)


def bitmaps(hsv: Pixels) -> NDArray[np.uint64]:
    """Plane by plane, a bit for each 4x4 block: whether its mean reaches the plane's (equation 3)."""
    corners = np.asarray(cv2.integral(hsv))[::BLOCK, ::BLOCK].transpose(2, 0, 1).copy()
    strips = corners[:, 1:] - corners[:, :-1]
    sums = strips[:, :, 1:] - strips[:, :, :-1]
    return np.packbits(sums * sums[0].size >= corners[:, -1:, -1:]).view(np.uint64)


def central_histogram(rgb: Pixels) -> NDArray[np.uint16]:
    """Shape (64,): pixel counts in 4x4x4 RGB bins, over the middle half of the width and of the height."""
    top, left = rgb.shape[0] // 4, rgb.shape[1] // 4
    centre = rgb[top : rgb.shape[0] - top, left : rgb.shape[1] - left]
    return cv2.calcHist([centre], [0, 1, 2], None, [RGB_BINS] * 3, [0, 256] * 3).ravel().astype(np.uint16)
