"""What a camera notes about a picture. Damaged notes count as none, since the pixels are still good.

Call these after loading: a TIFF turns itself upright as it loads, and a PNG may keep its notes last.
"""

from contextlib import suppress
from datetime import datetime

from PIL import ExifTags, Image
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
        return _TURNS[image.getexif()[ExifTags.Base.Orientation]]
    return None


def taken(image: Image.Image) -> str | None:
    """The time on the camera's clock, such as 2024-05-01T10:00:00."""
    with suppress(Exception):
        text = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
        time = datetime.fromisoformat(text[:10].replace(":", "-") + text[10:19])
        if _FIRST_PHOTOGRAPH <= time.year <= datetime.now().year + 1 and time not in _UNSET_CLOCKS:
            return time.isoformat()
    return None
