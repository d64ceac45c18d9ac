"""From the bytes of a file to upright RGB pixels."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from lookalike_services.extractor.scaling import Pixels, fitted

LONGEST_SIDE = 640
"""The size of the Brodatz scans on which the texture paper measures."""

FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "TIFF", "BMP", "PPM")
"""Not all that Pillow reads: it would hand PostScript, for one, to an outside program."""

_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


class UnreadableImage(ValueError):
    """The bytes are not a picture that can be decoded."""


@dataclass(frozen=True)
class Picture:
    """RGB pixels, at most 640 on the long side, with the size of the upright original."""

    pixels: Pixels
    width: int
    height: int


def decode(content: bytes) -> Picture:
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            return _picture(image)
    except UnidentifiedImageError as error:
        raise UnreadableImage(f"not an image in one of these formats: {', '.join(FORMATS)}") from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(f"too large to decode, so reduce it first: {error}") from error
    except Exception as error:  # Pillow's decoders report damage with a dozen unrelated types
        raise UnreadableImage(f"the image is damaged or incomplete: {error}") from error


def _picture(image: Image.Image) -> Picture:
    width, height = image.size
    image.draft("RGB", fitted(width, height, LONGEST_SIDE))
    image.load()  # a TIFF turns itself upright here, and drops its orientation
    if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
        width, height = height, width
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if max(width, height) > LONGEST_SIDE:
        image = image.resize(fitted(width, height, LONGEST_SIDE), Image.Resampling.HAMMING, reducing_gap=2)
    return Picture(np.asarray(image), width, height)
