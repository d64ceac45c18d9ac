import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image

from lookalike_services.extractor.decoding import FORMATS, UnreadableImage, decode
from lookalike_services.extractor.thumbnail import thumbnail
from tests.extractor.pictures import encoded, grain, rgb

PIXELS = grain((60, 90, 3), 4)


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_decodes(kind):
    picture = decode(encoded(PIXELS, kind))
    assert (picture.width, picture.height) == (90, 60)
    assert difference(picture.pixels, PIXELS) < 10


def test_grey_becomes_rgb():
    assert_array_equal(decode(encoded(PIXELS[..., 0])).pixels, rgb(PIXELS[..., 0]))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_sideways_picture_is_turned_upright(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture = decode(encoded(np.rot90(PIXELS), kind, exif=exif))
    assert (picture.width, picture.height) == (90, 60)
    assert difference(picture.pixels, PIXELS) < 10


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(("shape", "reduced"), [((1500, 3000), (320, 640)), ((5000, 2), (640, 1))])
def test_a_large_picture_is_reduced_but_keeps_its_size(kind, shape, reduced):
    picture = decode(encoded(np.zeros((*shape, 3), np.uint8), kind))
    assert (picture.height, picture.width) == shape
    assert picture.pixels.shape == (*reduced, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an image"),
        (b"plain text", "not an image"),
        (encoded(PIXELS, "EPS"), "not an image"),
        (encoded(PIXELS, "JPEG")[:-400], "damaged"),
        (encoded(PIXELS, "PNG")[:-400], "damaged"),
        (b"P6 20000 20000 255 ", "too large"),
    ],
    ids=["empty", "text", "PostScript", "cut JPEG", "cut PNG", "huge"],
)
def test_unreadable_content_names_the_cause(content, cause):
    with pytest.raises(UnreadableImage, match=cause):
        decode(content)


@pytest.mark.parametrize(
    ("shape", "small"), [((320, 640), (128, 256)), ((640, 1), (256, 1)), ((9, 9), (9, 9))]
)
def test_a_thumbnail_keeps_proportions_and_colours(shape, small):
    content = thumbnail(np.full((*shape, 3), (200, 90, 10), np.uint8))
    pixels = decode(content).pixels
    assert content.startswith(b"\xff\xd8")
    assert pixels.shape == (*small, 3)
    assert difference(pixels, (200, 90, 10)) < 3
