"""What visitors type and upload."""

import io
import random
import secrets
from functools import cache
from itertools import product

from PIL import Image, ImageDraw

SUBJECTS = ("dog", "cat", "horse", "bus", "boat", "child", "flower", "tree", "house", "bird")
PLACES = ("on a beach", "in the snow", "in a city", "at night", "in a field")
COLOURS = ("red", "blue", "green", "white", "black", "yellow", "brown", "grey")
COARSENESS = ("fine", "medium coarseness", "coarse")
CONTRAST = ("low contrast", "medium contrast", "high contrast")

POPULAR_PHRASES = [f"a {subject} {place}" for subject, place in product(SUBJECTS, PLACES)]
TEXTURE_QUERIES = [" and ".join(terms) for terms in product(COARSENESS, CONTRAST)]
PICTURE_SIZE = 640, 480
UPLOADS = 32


def new_phrase() -> str:
    """One of millions, so the server is unlikely to have its vector."""
    first, second = (f"a {random.choice(COLOURS)} {random.choice(SUBJECTS)}" for _ in range(2))
    return f"{first} and {second} {random.choice(PLACES)} in {random.randrange(1900, 2025)}"


def drawing(seed: int) -> bytes:
    """A JPEG of coloured discs, whose size and number vary with the seed."""
    chance = random.Random(seed)
    picture = Image.new("RGB", PICTURE_SIZE, tuple(chance.randbytes(3)))
    canvas, radius = ImageDraw.Draw(picture), chance.randrange(10, 120)
    for _ in range(3000 // radius):
        centre = [chance.randrange(side) for side in PICTURE_SIZE]
        canvas.circle(centre, radius, fill=tuple(chance.randbytes(3)))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return file.getvalue()


@cache
def uploads() -> list[bytes]:
    return [drawing(seed) for seed in range(UPLOADS)]


def new_picture() -> bytes:
    """Decoders ignore the bytes after a JPEG. They make a file new to the server, at no cost here."""
    return random.choice(uploads()) + secrets.token_bytes(16)
