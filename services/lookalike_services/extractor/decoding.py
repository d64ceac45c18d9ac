"""From the bytes of a file to the pixels that a person would see: upright, opaque and in sRGB."""

import io
import math
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from lookalike.protocol import limits
from lookalike_services.core.facts import Facts
from lookalike_services.extractor import colours, exif, frames, jpeg_xl, rare_tiff, raw, video_colour
from lookalike_services.extractor.memory import decoding_bytes
from lookalike_services.extractor.scaling import Pixels, fitted
from lookalike_services.runtime.errors import ServiceError, invalid

LONGEST_SIDE = 640
"""The size of the Brodatz scans on which the texture paper measures."""

FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "TIFF", "BMP", "PPM", jpeg_xl.FORMAT]
"""Not all that Pillow reads: it would hand PostScript, for one, to an outside program."""

with suppress(ModuleNotFoundError):  # the `heic` extra
    import pillow_heif

    pillow_heif.register_heif_opener()
    FORMATS.append("HEIF")

_HEIF_SIGNATURES = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_LAST_REFINEMENT = re.compile(rb"\xff\xda\0\x08\x01..[^\0]\x3f[\0\x10]", re.DOTALL)
"""The header of a progressive JPEG's scan for the last bit of a channel's finest detail."""

Image.MAX_IMAGE_PIXELS = limits.PICTURE_PIXELS
PngImagePlugin.MAX_TEXT_CHUNK = 32 << 20  # image generators and editors keep whole documents there
TiffImagePlugin.READ_LIBTIFF = True  # Pillow's own reader garbles deep samples that lie in separate planes

Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright picture."""

WHOLE: Region = (0, 0, 1, 1)

Admission = Callable[[int], AbstractContextManager[object]]
"""Holds that many bytes of a memory budget."""


@dataclass(frozen=True)
class Picture:
    """RGB pixels, by default at most 640 on the long side, with the size of the whole upright original."""

    pixels: Pixels
    width: int
    height: int
    facts: Facts
    is_multiframe: bool


def decode(
    content: bytes, region: Region = WHOLE, admit: Admission = nullcontext, side: int = LONGEST_SIDE
) -> Picture:
    try:
        shot = raw.read(content, admit) if raw.is_raw(content) else None
        return _decoded(shot.preview if shot else content, region, side, admit, shot)
    except ServiceError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        most = f"{limits.PICTURE_PIXELS:,} pixels, and {limits.PICTURE_SIDE:,} on a side"
        message = f"The picture is too large: the limit is {most}. Save a smaller copy."
        raise invalid(message, "LIMIT_EXCEEDED") from error
    except Exception as error:  # Pillow's decoders report damage with a dozen unrelated types
        raise invalid(f"The file cannot be read: {_cause(content, error)}.", "UNREADABLE_IMAGE") from error


def _decoded(content: bytes, region: Region, side: int, admit: Admission, shot: raw.Shot | None) -> Picture:
    """`shot` is the raw file whose preview this is."""
    image = Image.open(io.BytesIO(_with_jpeg_end(content)), formats=[rare_tiff.FORMAT, *FORMATS])
    size = image.size
    if math.prod(size) > limits.PICTURE_PIXELS or max(size) > limits.PICTURE_SIDE:
        raise Image.DecompressionBombError
    image.draft("RGB", _size_needed(size, region, side))
    with admit(decoding_bytes(image, size, content)), closing(image):
        if not (jpeg := isinstance(image, jpeg_xl.JpegXl) and image.as_jpeg()):
            frames.skip_fade_in(image, content)
            return _picture(image, size, region, side, content, shot)
    return _decoded(jpeg, region, side, admit, shot)


def _with_jpeg_end(content: bytes) -> bytes:
    """Some cameras leave out the end marker. Adding one would also pass a file that lacks half its rows."""
    if not content.startswith(b"\xff\xd8") or content.endswith(b"\xff\xd9"):
        return content
    if _LAST_REFINEMENT.match(content, content.rfind(b"\xff\xda")):
        return content + b"\xff\xd9"
    return content + bytes(8)  # the decoder reads this far ahead of the last row


def _picture(
    image: Image.Image,
    size: tuple[int, int],
    region: Region,
    side: int,
    content: bytes,
    shot: raw.Shot | None,
) -> Picture:
    points = video_colour.code_points(image, content)
    colours.load(image)
    profile, facts = points or image.info.get("icc_profile"), exif.Notes.of(image).facts()
    turn = shot.turn if shot else None if image.format == jpeg_xl.FORMAT else exif.turn(image)
    is_multiframe = frames.has_more(image, content)
    width, height = size[::-1] if turn in exif.SIDEWAYS else size
    left, top, right, bottom = _box((width, height), region)
    small = fitted(right - left, bottom - top, side)
    steps: tuple[Callable[[Image.Image], Image.Image], ...] = (
        colours.in_eight_bits,
        lambda image: image if turn is None else image.transpose(turn),
        lambda image: image if region == WHOLE else image.crop(_box(image.size, region)),
        lambda image: image if image.size == small else _reduced(image, small),
        partial(colours.in_srgb, profile=profile),
    )
    for step in steps:
        before, image = image, step(image)
        if image is not before:
            before.close()  # so that no more than two copies exist at once
    if shot:
        facts |= shot.notes.facts()
        width, height = shot.size[::-1] if turn in exif.SIDEWAYS else shot.size
    return Picture(np.asarray(image), width, height, facts, is_multiframe)


def _reduced(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=2)


def _box(size: tuple[int, int], region: Region) -> tuple[int, int, int, int]:
    """The region in pixels. It is never empty."""
    width, height = size
    left, top = min(round(region[0] * width), width - 1), min(round(region[1] * height), height - 1)
    return left, top, max(round(region[2] * width), left + 1), max(round(region[3] * height), top + 1)


def _size_needed(size: tuple[int, int], region: Region, side: int) -> tuple[int, int]:
    """How small the picture may be decoded with no loss to the region, whichever way up it is stored."""
    if region == WHOLE:
        return fitted(*size, side)
    boxes = _box(size, region), _box(size[::-1], region)
    longest = min(max(right - left, bottom - top) for left, top, right, bottom in boxes)
    return fitted(*size, math.ceil(side * max(size) / longest))


def _cause(content: bytes, error: Exception) -> str:
    if not content:
        return "it is empty"
    if "HEIF" not in FORMATS and content.startswith(_HEIF_SIGNATURES, 4):
        return 'HEIC needs the `heic` extra on the server, as in pip install "lookalike[server,heic]"'
    if raw.is_raw(content):
        return "it is a camera's raw file, but damaged or from a camera that LibRaw does not know"
    if not isinstance(error, UnidentifiedImageError):
        return f"the image is damaged or incomplete: {str(error).strip()}"
    for name in FORMATS:
        has_signature = Image.OPEN[name][1]
        if has_signature and has_signature(content[:16]):
            return f"it starts as {name}, but is damaged or of a kind that is not supported"
    return f"not an image in one of these formats: {', '.join(FORMATS)}, camera raw"
