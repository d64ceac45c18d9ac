"""The frame that stands for an animation."""

import math
from contextlib import suppress

from PIL import Image, ImageStat

from lookalike import limits

_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_MOST_FRAMES = 100
_BLANK = 2  # the deviation of a frame's grey levels
_CLEARER = 1.5


def has_more(image: Image.Image) -> bool:
    """The further pictures in a JPEG are only its previews and gain maps."""
    return image.format != "MPO" and getattr(image, "is_animated", False)


def skip_fade_in(image: Image.Image) -> None:
    """Stays on the first frame, unless the contrast rises from there to a much clearer one."""
    if image.format not in _ANIMATED or not has_more(image):
        return
    contrasts = [_contrast(image)]
    with suppress(EOFError, OSError):  # the last frame, or a damaged one
        for frame in range(1, min(_MOST_FRAMES, limits.PICTURE_PIXELS // math.prod(image.size))):
            image.seek(frame)
            contrast = _contrast(image)
            if contrast <= contrasts[-1] >= _BLANK:
                break
            contrasts.append(contrast)
    image.seek(len(contrasts) - 1 if contrasts[-1] > max(_CLEARER * contrasts[0], _BLANK) else 0)


def _contrast(frame: Image.Image) -> float:
    """On mid-grey, so that a fade from transparency counts too."""
    small = frame.resize((64, 64), Image.Resampling.NEAREST).convert("RGBA")
    return ImageStat.Stat(
        Image.alpha_composite(Image.new("RGBA", small.size, "grey"), small).convert("L")
    ).stddev[0]
