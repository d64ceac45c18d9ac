"""The demo's pictures, from those that are installed with scikit-image. Needs the `server` extra."""

import shutil
from itertools import product
from pathlib import Path

import skimage
from PIL import Image

EXAMPLE = "motorcycle_left.png"
DETAIL_EXAMPLE = "coffee/04.jpg"  # one whose first page has mistakes for feedback to correct
STEPS = 5  # details a side
DETAIL_SHARE = 0.4  # of the picture's shorter side
SMALLEST = 300  # pixels; a smaller picture has no details worth cutting


def write_samples(pictures: Path, details: Path) -> None:
    """Copies the pictures into one folder, and cuts overlapping details of each into a class folder."""
    pictures.mkdir()
    installed = Path(skimage.__file__).parent / "data"  # its loaders download whatever is not here
    for path in sorted([*installed.glob("*.png"), *installed.glob("*.jpg")]):
        shutil.copy(path, pictures)
        with Image.open(path) as picture:
            if min(picture.size) >= SMALLEST:
                _cut(picture.convert("RGB"), details / path.stem)


def _cut(picture: Image.Image, folder: Path) -> None:
    folder.mkdir(parents=True)
    side = int(min(picture.size) * DETAIL_SHARE)
    for number, (row, column) in enumerate(product(range(STEPS), repeat=2)):
        left = (picture.width - side) * column // (STEPS - 1)
        top = (picture.height - side) * row // (STEPS - 1)
        picture.crop((left, top, left + side, top + side)).save(folder / f"{number:02}.jpg", quality=90)
