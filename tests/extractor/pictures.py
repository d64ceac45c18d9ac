"""Synthetic pictures whose properties are known, and the means to store and describe them."""

import io

import cv2
import numpy as np
from PIL import Image

from lookalike_services.core.layout import DESCRIPTORS, Features
from lookalike_services.extractor.decoding import decode
from lookalike_services.extractor.features import features


def grain(shape, size=1.0, deviation=50, seed=0):
    """Noise without direction, blurred to a grain of about `size` pixels."""
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), size)
    return np.clip(128 + noise * deviation / (noise.std() or 1), 0, 255).astype(np.uint8)


def stripes(shape, period, degrees=0):
    """A wave that is vertical at 0 degrees and horizontal at 90."""
    y, x = np.indices(shape)
    angle = np.radians(degrees)
    return np.uint8(128 + 100 * np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / period))


def rgb(grey):
    return np.dstack([grey] * 3)


def encoded(pixels, kind="PNG", **options):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, kind, **options)
    return content.getvalue()


def poor_copy(pixels):
    """Half the size, through a JPEG of quality 60."""
    return decode(encoded(np.asarray(Image.fromarray(pixels).reduce(2)), "JPEG", quality=60)).pixels


def described(pictures):
    return DESCRIPTORS.records(
        [Features(DESCRIPTORS, features(DESCRIPTORS, {}, pixels)) for pixels in pictures]
    )
