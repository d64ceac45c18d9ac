"""Covariance descriptors: how local measurements vary together, and with position, across a picture.

Units are chosen so that every measurement spreads by about 1 in an ordinary photograph.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.layout import Floats
from lookalike_services.extractor.descriptors.filters import FILTERS, responses
from lookalike_services.extractor.scaling import Pixels, converted, resized

FLOOR = 0.005
"""The variance below which a measurement is noise. It keeps a flat picture's logarithm finite."""

_COLOUR_CELLS = 32


def texture_covariance(levels: Sequence[Pixels]) -> NDArray[np.float16]:
    """Shape (190,): of brightness, position, and five filters at each of a `pyramid`'s first three levels."""
    cells = levels[-1]
    energies = [np.sqrt(responses(level, cells.shape)) for level in levels[:-1]]
    return log_covariance(np.concatenate([[cells / np.float32(40)], _position(*cells.shape), *energies]))


def colour_covariance(rgb: Pixels) -> NDArray[np.float16]:
    """Shape (120,): of brightness, chroma, hue, saturation, their local changes and position."""
    side = _COLOUR_CELLS
    fine = resized(rgb, 2 * side, 2 * side)
    cells = resized(fine, side, side)
    luma, red, blue = np.array(cv2.split(converted(cells, cv2.COLOR_RGB2YCrCb)), np.float32) - 128
    saturation = converted(cells, cv2.COLOR_RGB2HSV)[..., 1].astype(np.float32)
    # Hue as a direction and its second harmonic: no seam at red, and it fades out towards grey.
    cosine, sine = np.array([red, blue]) * (1.5 / (np.sqrt(red * red + blue * blue) + 4))
    hue = cosine, sine, cosine * sine, cosine * cosine - sine * sine
    planes = [converted(rgb, cv2.COLOR_RGB2GRAY), *cv2.split(converted(fine, cv2.COLOR_RGB2YCrCb))]
    changes = [np.sqrt(responses(np.asarray(plane), (side, side))).sum(axis=0) / FILTERS for plane in planes]
    measurements = luma / 40, red / 12, blue / 12, saturation / 50, *hue, *changes, *_position(side, side)
    return log_covariance(np.array(measurements))


def log_covariance(planes: Floats) -> NDArray[np.float16]:
    """The matrix logarithm of the planes' covariance, packed so that Euclidean distance is Frobenius's."""
    deviations = planes.reshape(len(planes), -1).astype(np.float64)
    deviations -= deviations.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(deviations @ deviations.T / deviations.shape[1])
    logarithm = (axes * np.log(variances + FLOOR)) @ axes.T
    upper, weights = _triangle(len(planes))
    return np.asarray(logarithm[upper] * weights, np.float16)


@cache
def _triangle(size: int) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    upper = ~np.tri(size, k=-1, dtype=bool)
    return upper, np.where(np.eye(size), 1, 2**0.5)[upper]


@cache
def _position(height: int, width: int) -> Floats:
    """Height, and distance from the middle each way: a mirror image has the same."""
    down, across = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    return np.array([1.5 * down, 3 * abs(across), 3 * abs(down)], np.float32)
