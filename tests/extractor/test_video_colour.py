import numpy as np
import pytest
from PIL import PngImagePlugin

from lookalike_services.extractor.decoding import decode
from tests.extractor.pictures import encoded
from tests.extractor.test_decoding import PIXELS, difference


def in_bt2100(pixels, transfer):
    """An sRGB picture as an HDR signal, with its white at 203 nits."""
    light = np.where(pixels <= 10, pixels / 255 / 12.92, ((pixels / 255 + 0.055) / 1.055) ** 2.4)
    nits = (
        203
        * light
        @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T
    )
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000 + 1e-9)[..., None] ** (-1 / 6)
        logarithm = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithm)
    return np.uint8((255 * signal).round())


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
@pytest.mark.parametrize("kind", ["PNG", "AVIF", "HEIF"])
def test_an_hdr_photo_looks_like_its_plain_twin(kind, transfer):
    signal, chunks = in_bt2100(PIXELS, transfer), PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
    options = {
        "PNG": {"pnginfo": chunks},
        "AVIF": {"quality": 100, "subsampling": "4:4:4"},
        "HEIF": {"quality": 100, "chroma": 444, "color_primaries": 9, "transfer_characteristics": transfer},
    }
    content = encoded(signal, kind, **options[kind])
    if kind == "AVIF":  # Pillow writes only sRGB's code points
        content = content.replace(b"colrnclx\0\1\0\x0d", b"colrnclx\0\x09\0" + bytes([transfer]))
    assert difference(decode(content).pixels, PIXELS) < 5 < difference(signal, PIXELS)
