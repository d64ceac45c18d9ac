"""Which colours a picture holds, and whether each lies in patches or in specks."""

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.descriptors.counting import shares
from lookalike_services.extractor.scaling import Pixels

GREYS = 8
HUES = 12
COLOURS = GREYS + HUES * 2 * 3
LEAST_CHROMA = 14
"""Below this, of 255, hue is noise and the pixel counts as a grey."""


def palette(hsv: Pixels) -> NDArray[np.uint8]:
    """Shape (160,): for each of 80 colours, its share of border pixels and then of interior pixels.

    An interior pixel has its four neighbours' colour. The colours are 8 greys and 12 hues in two
    saturations and three values. Shares are stored as 255 times their fourth root, so that a small
    patch of a rare colour is not lost beside the background.
    """
    return np.rint(255 * shares(_count_patches(hsv)) ** 0.25).astype(np.uint8)


@kernel
def _count_patches(hsv: Pixels) -> Floats:
    height, width, _ = hsv.shape
    colours = np.empty((height, width), np.uint8)
    _name_colours(hsv.ravel(), colours.ravel())
    codes, histogram = np.empty(width - 2, np.uint8), np.zeros(2 * COLOURS, np.uint32)
    for y in range(1, height - 1):
        above, level, below = colours[y - 1], colours[y], colours[y + 1]
        for x in range(len(codes)):
            own = level[x + 1]
            interior = (
                (own == above[x + 1]) & (own == below[x + 1]) & (own == level[x]) & (own == level[x + 2])
            )
            codes[x] = 2 * own + interior
        for code in codes:
            histogram[code] += 1
    return histogram.astype(np.float32)


@kernel
def _name_colours(hsv: Pixels, colours: Pixels) -> None:
    for pixel in range(len(colours)):
        hue, saturation, value = hsv[3 * pixel], hsv[3 * pixel + 1], hsv[3 * pixel + 2]
        sector = ((hue * HUES + 128) >> 8) % HUES  # centred on red, yellow, green and so on
        colour = GREYS + 6 * sector + 3 * (saturation > 110) + (value >= 90) + (value >= 170)
        colours[pixel] = value * GREYS >> 8 if saturation * value < 255 * LEAST_CHROMA else colour
