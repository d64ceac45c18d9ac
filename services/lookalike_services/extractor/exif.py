"""What a camera notes about a picture. Damaged notes count as none, since the pixels are still good.

Call these after loading: a TIFF turns itself upright as it loads, and a PNG may keep its notes last.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from PIL import ExifTags, Image
from PIL.ExifTags import Base as Tag
from PIL.Image import Transpose

_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
SIDEWAYS = {_TURNS[orientation] for orientation in (5, 6, 7, 8)}

_FIRST_PHOTOGRAPH = 1826
_UNSET_CLOCKS = (datetime(1904, 1, 1), datetime(1970, 1, 1))


def turn(image: Image.Image) -> Transpose | None:
    """What sets the picture upright. Pillow's `exif_transpose` also rewrites the notes, which can fail."""
    with suppress(Exception):
        return _TURNS[image.getexif()[Tag.Orientation]]
    return None


def taken(image: Image.Image) -> str | None:
    """The time on the camera's clock, with its offset if that is known: 2024-05-01T10:00:00+02:00."""
    for text in _dates(image):
        with suppress(ValueError):
            time = datetime.fromisoformat(re.sub(r"^(\d{4})[:/.](\d\d)[:/.]", r"\1-\2-", text))
            is_set = time.replace(tzinfo=None) not in _UNSET_CLOCKS
            if is_set and _FIRST_PHOTOGRAPH <= time.year <= datetime.now().year + 1:
                return time.isoformat(timespec="seconds")
    return None


def _dates(image: Image.Image) -> Iterator[str]:
    """The likeliest to be the time of taking come first."""
    tags: dict[int, object] = {}
    with suppress(Exception):
        tags |= image.getexif()
        tags |= image.getexif().get_ifd(ExifTags.IFD.Exif)

    def in_exif(time: int, offset: int) -> str:
        zone = re.match(r"[-+]\d\d:\d\d", str(tags.get(offset)))
        return str(tags.get(time))[:19] + (zone[0] if zone else "")

    def in_xmp(name: bytes) -> str:
        """An attribute or an element. A search spares parsing XML that a stranger wrote."""
        xmp = image.info.get("xmp")
        found = isinstance(xmp, bytes) and re.search(rb":%b(?:>|\s*=\s*[\"'])\s*([\w:.+-]+)" % name, xmp)
        return found[1].decode() if found else ""

    yield in_exif(Tag.DateTimeOriginal, Tag.OffsetTimeOriginal)
    yield from map(in_xmp, (b"DateTimeOriginal", b"DateCreated"))
    yield in_exif(Tag.DateTimeDigitized, Tag.OffsetTimeDigitized)
    yield in_xmp(b"CreateDate")
    if Tag.Make in tags:  # without a camera, this is only when the file was last edited
        yield in_exif(Tag.DateTime, Tag.OffsetTime)
