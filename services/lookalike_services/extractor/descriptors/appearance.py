"""A picture's colours as people name them, and its tone."""

import numpy as np

from lookalike_services.core.appearance import COLOURS
from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

RED, ORANGE, YELLOW, GREEN, BLUE, PURPLE, PINK, BROWN, BLACK, GREY, WHITE = range(len(COLOURS))
LIGHTNESS, CHROMA, COLOURED = range(len(COLOURS), len(COLOURS) + 3)
UNNAMED = -1

LEAST_CHROMA = 0.06
"""Compression leaves less colour than this in a grey picture."""


def appearance(hsv: Pixels) -> Floats:
    """Shape (14,): the share of each of `COLOURS`, mean lightness, mean chroma and the share not grey."""
    sample = np.ascontiguousarray(hsv[::2]).reshape(-1, 6)  # every other row; two pixels at a time
    totals = np.zeros(COLOURED + 1, np.float32)
    _add_up(sample, totals)
    return totals / np.float32(len(sample))


@kernel
def _add_up(pixels: Pixels, totals: Floats) -> None:
    for at in range(len(pixels)):
        saturation, value = pixels[at, 1] * (1 / 255), pixels[at, 2] * (1 / 255)
        chroma = saturation * value
        name = _name(pixels[at, 0] * (360 / 256), saturation, value)
        if name != UNNAMED:
            totals[name] += 1
        totals[LIGHTNESS] += value - chroma / 2
        totals[CHROMA] += chroma
        totals[COLOURED] += chroma > LEAST_CHROMA


@kernel
def _name(hue: float, saturation: float, value: float) -> int:
    """Hue is in degrees. Beige and dull tints, on which people disagree, get no name."""
    if value < 0.2:
        return BLACK
    if saturation < 0.14 or saturation * value < 0.07:
        return WHITE if value > 0.8 else GREY
    if hue < 13 or hue >= 342:
        if saturation < 0.55 and value > 0.7:
            return PINK
        if saturation > 0.55 and value > 0.35:
            return RED
        return BROWN if saturation > 0.3 else UNNAMED
    if hue < 42 and saturation > 0.6 and value > 0.7:
        return ORANGE
    if 42 <= hue < 66 and value > 0.6:
        return YELLOW if saturation > 0.5 else UNNAMED
    if hue < 50:
        return BROWN if saturation > 0.28 and value < 0.75 else UNNAMED
    if saturation * value < 0.1 or saturation < 0.2 or hue < 62:
        return UNNAMED
    if hue < 172:
        return GREEN
    if hue < 255:
        return BLUE
    return PINK if hue >= 320 or (hue >= 305 and value > 0.6) else PURPLE
