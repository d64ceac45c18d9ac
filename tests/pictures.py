"""Small pictures whose look is known."""

import io
from functools import cache

import numpy as np
from PIL import Image
from skimage import data

TINTS = {"red": (1, 0.2, 0.2), "green": (0.2, 1, 0.2), "blue": (0.2, 0.3, 1), "grey": (1, 1, 1)}


def encode(pixels, format="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels).clip(0, 255).astype(np.uint8)).save(file, format, **options)
    return file.getvalue()


def blobs(seed, grain, contrast=110, size=128):
    """Random squares, `grain` pixels a side."""
    cells = np.random.default_rng(seed).choice([-1, 1], (size // grain + 1,) * 2)
    return 128 + contrast * np.kron(cells, np.ones((grain, grain)))[:size, :size]


def stripes(seed, period, contrast=110, size=128):
    rng = np.random.default_rng(seed)
    wave = np.sin(2 * np.pi * (np.arange(size) / period + rng.random()))
    return 128 + contrast * np.tile(wave, (size, 1)) + rng.normal(0, 2, (size, size))


def tinted(grey, tint):
    return grey[..., None] * np.array(TINTS[tint])


def picture(seed):
    """A PNG that differs for each seed."""
    return encode(np.random.default_rng(seed).integers(0, 256, (24, 32, 3)))


def families(each=10):
    """Four kinds of picture that differ in colour and in texture, by id such as "red/3"."""
    looks = {
        "red": lambda seed: blobs(seed, 24 + seed),
        "green": lambda seed: blobs(seed, 2, contrast=20 + seed),
        "blue": lambda seed: stripes(seed, 10 + seed / 3, contrast=60),
        "grey": lambda seed: blobs(seed, 7, contrast=50 + seed),
    }
    return {
        f"{tint}/{seed}": encode(tinted(look(seed), tint))
        for tint, look in looks.items()
        for seed in range(each)
    }


@cache
def photos():
    """Public-domain pictures that come with scikit-image, in a format that every encoder writes alike."""
    names = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "rocket")
    return {name: encode(getattr(data, name)(), "BMP") for name in names}
