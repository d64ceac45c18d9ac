"""Which way a picture's lines run."""

import numpy as np

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

FAINTEST = 8.0
"""Every pixel adds this much edge that runs no way, so that a flat picture has no orientation."""


def orientation(grey: Pixels) -> Floats:
    """Shape (3,): the shares of edge strength that are horizontal, vertical and diagonal.

    A margin is left out, since the frame of a scan would outweigh a plain sky.
    """
    top, left = (side // 16 for side in grey.shape)
    inside = grey[top : grey.shape[0] - top, left : grey.shape[1] - left].astype(np.float32)
    return np.array(_shares(inside), np.float32)


@kernel
def _shares(grey: Floats) -> tuple[float, float, float]:
    horizontal = vertical = diagonal = total = np.float32(0)
    one, three, ten = np.float32(1), np.float32(3), np.float32(10)
    for y in range(1, len(grey) - 1):
        above, level, below = grey[y - 1], grey[y], grey[y + 1]
        for x in range(len(level) - 2):
            # Scharr's weights favour no direction.
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            across = three * (falling + rising) + ten * (level[x + 2] - level[x])
            down = three * (falling - rising) + ten * (below[x + 1] - above[x + 1])
            energy = across * across + down * down + one
            strength, sine = np.sqrt(energy), down * down / energy  # the sine squared, as is the cosine
            cosine = across * across / energy
            horizontal += strength * sine**8
            vertical += strength * cosine**8
            diagonal += strength * (np.float32(4) * sine * cosine) ** 2
            total += strength
    total += np.float32(FAINTEST * grey.size)
    return float(horizontal / total), float(vertical / total), float(diagonal / total)
