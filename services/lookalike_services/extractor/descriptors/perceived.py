"""How coarse, contrasted and directional a picture looks, whatever its resolution."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.layout import Floats
from lookalike_services.extractor.descriptors import tamura
from lookalike_services.extractor.scaling import Pixels

SECTORS = 36
FEWEST_CYCLES = 4
"""Waves that cross the picture fewer times are its lighting and layout, not its texture."""

_WINDOW_RANKS = np.linspace(0, 1, tamura.SIZES)


def perceived(levels: Sequence[Pixels]) -> Floats:
    """Shape (3,): coarseness, contrast and directionality from a `pyramid`, each from 0 to 1."""
    coarseness = tamura.coarseness(levels[0]) @ _WINDOW_RANKS
    contrast = cv2.meanStdDev(levels[0])[1].item() / 127.5
    return np.array([coarseness, contrast, directionality(levels[1])], np.float32)


def directionality(grey: Pixels) -> float:
    """How unevenly gradient energy falls over the directions of the spectrum: 0 evenly, 1 all in one.

    The spectrum rewards long straight structure, which gradients taken pixel by pixel cannot see.
    """
    window, sectors, weights = _tables(*grey.shape)
    waves = cv2.dft((grey - np.float32(cv2.mean(grey)[0])) * window, flags=cv2.DFT_COMPLEX_OUTPUT)
    amplitudes = np.abs(waves.view(np.complex64)[: len(weights), :, 0])
    energy = np.bincount(sectors, (amplitudes * amplitudes * weights).ravel()) + 1e-6
    shares = energy / energy.sum()
    # The root undoes the squaring by which entropy departs from its maximum.
    return float(np.sqrt(max(0, 1 + shares @ np.log(shares) / np.log(SECTORS))))


@lru_cache(maxsize=32)
def _tables(height: int, width: int) -> tuple[Floats, NDArray[np.intp], Floats]:
    """A window that hides the borders; the sector and the weight of each frequency in half the spectrum."""
    down, across = np.meshgrid(np.fft.rfftfreq(height), np.fft.fftfreq(width), indexing="ij")
    frequency = np.hypot(down, across)
    counted = (frequency > FEWEST_CYCLES / (height * width) ** 0.5) & (frequency < 0.5)
    counted &= (down > 0) | (across > 0)  # the first row holds each wave twice
    sectors = np.rint(np.arctan2(down, across) * SECTORS / np.pi).astype(np.intp) % SECTORS
    weights = counted * frequency**2 / np.bincount(sectors[counted])[sectors]
    window = np.outer(np.hanning(height), np.hanning(width))
    return window.astype(np.float32), sectors.ravel(), weights.astype(np.float32)
