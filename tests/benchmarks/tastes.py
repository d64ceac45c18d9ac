"""Simulated users who want one colour or one texture, whatever the subject.

What they want is measured here from the pixels, by means that no descriptor uses: distance to a named
colour in CIELAB, and the share of the Fourier spectrum in a band.
"""

import numpy as np
from PIL import Image, ImageColor
from skimage.color import rgb2lab

WANTED = 100
SIDE = 96
COLOURS = "firebrick", "darkorange", "gold", "forestgreen", "teal", "royalblue", "saddlebrown", "pink"
SAME_COLOUR = 25  # the distance in CIELAB at which a pixel counts 1/e

_DOWN, _ACROSS = np.meshgrid(np.fft.fftfreq(SIDE), np.fft.fftfreq(SIDE), indexing="ij")
_CYCLES = np.hypot(_DOWN, _ACROSS)
_DETAIL = _CYCLES > 0.04
BANDS = {
    "fine grain": _CYCLES > 0.25,
    "blotches": _CYCLES < 0.1,
    "upright lines": np.abs(_ACROSS) > 3 * np.abs(_DOWN),
    "level lines": np.abs(_DOWN) > 3 * np.abs(_ACROSS),
    "slanted lines": np.abs(_DOWN * _ACROSS) > 0.4 * _CYCLES**2,
}


def tastes(folder, ids):
    """For "colour" and "texture", the ids that each user wants."""
    degrees = np.array([measured(folder / id) for id in ids]).T
    names = [*COLOURS, *BANDS]
    wanted = {
        name: frozenset(ids[row] for row in np.argsort(-degree)[:WANTED])
        for name, degree in zip(names, degrees, strict=True)
    }
    return {
        facet: {name: wanted[name] for name in kinds}
        for facet, kinds in (("colour", COLOURS), ("texture", BANDS))
    }


def measured(path):
    with Image.open(path) as picture:
        lab = rgb2lab(np.asarray(picture.convert("RGB").resize((SIDE, SIDE))))
    named = rgb2lab(np.uint8([ImageColor.getrgb(name) for name in COLOURS]))
    distances = np.square(lab[::3, ::3, None] - named).sum(axis=-1)
    window = np.outer(np.hanning(SIDE), np.hanning(SIDE))
    spectrum = np.abs(np.fft.fft2((lab[..., 0] - lab[..., 0].mean()) * window)) * _DETAIL
    shares = [spectrum[band].sum() / spectrum.sum() for band in BANDS.values()]
    return [*np.exp(-distances / SAME_COLOUR**2).mean(axis=(0, 1)), *shares]
