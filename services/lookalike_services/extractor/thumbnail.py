"""The small copy that stands for an image in results, since originals are not stored."""

import cv2

from lookalike_services.extractor.scaling import Pixels, converted, fitted, resized

LONGEST_SIDE = 256
QUALITY = 80


def thumbnail(pixels: Pixels) -> bytes:
    """A JPEG of at most 256 pixels on the long side."""
    height, width = pixels.shape[:2]
    small = converted(resized(pixels, *fitted(width, height, LONGEST_SIDE)), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1].tobytes()
