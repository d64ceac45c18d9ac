"""Time the descriptors of a 384x256 picture against a vectorised version of them, and against decoding.

Run as `python -m tests.benchmarks.descriptors`. Everything runs on one thread.
"""

import io

import cv2
import numpy as np
import skimage
from numpy.testing import assert_allclose
from PIL import Image
from threadpoolctl import threadpool_limits

from lookalike_services.extractor.decoding import decode
from lookalike_services.extractor.describe import Views, adaptive_blocks, paper_blocks
from lookalike_services.extractor.thumbnail import thumbnail
from tests.benchmarks.ratios import Targets, best_seconds
from tests.extractor.pictures import encoded


def coarseness(grey):
    height, width = grey.shape
    padded = np.pad(grey, 32, "symmetric").astype(np.float32)
    differences = []
    for side in 32, 16, 8, 4, 2, 1:
        means = cv2.boxFilter(padded, -1, (side, side), anchor=(0, 0))
        centred, before = 32 - side // 2, 32 - side
        rows, columns = means[centred : centred + height], means[:, centred : centred + width]
        across = cv2.absdiff(rows[:, 32 : 32 + width], rows[:, before : before + width])
        down = cv2.absdiff(columns[32 : 32 + height], columns[before : before + height])
        differences.append(np.maximum(across, down))
    return np.bincount(np.argmax(differences, axis=0).ravel(), minlength=6)[::-1] / grey.size


def contrast(grey):
    height, width = grey.shape
    values = []
    for i, j in np.ndindex(5, 5):
        block = np.float32(
            grey[i * height // 5 : (i + 1) * height // 5, j * width // 5 : (j + 1) * width // 5]
        )
        squares = np.square(block - block.mean())
        values.append(squares.mean() / np.square(squares).mean() ** 0.25 / 127.5)
    return values


def directionality(grey):
    prewitt = np.float32([[-1, 0, 1]] * 3)
    across, down = (
        cv2.filter2D(grey, cv2.CV_32F, k, borderType=cv2.BORDER_REPLICATE) for k in (prewitt, prewitt.T)
    )
    bins = np.rint(np.arctan2(down, across) * (16 / np.pi)).astype(np.int32) & 15
    histogram = np.bincount(bins[np.abs(across) + np.abs(down) >= 24], minlength=16)
    return histogram / histogram.sum()


def cooccurrence(grey):
    matrices = skimage.feature.graycomatrix(grey // 32, [1], np.arange(4) * np.pi / 4, 8, True, True)
    names = "ASM", "entropy", "contrast", "homogeneity"
    return [skimage.feature.graycoprops(matrices, name).mean() for name in names]


def edges(grey):
    across, down = (
        cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 8),
        cv2.Sobel(grey, cv2.CV_32F, 0, 1, scale=1 / 8),
    )
    filtered = across, down, (across + down) * 0.5**0.5, (across - down) * 0.5**0.5
    blocks = np.array(
        [cv2.resize(np.abs(plane), (64, 64), interpolation=cv2.INTER_AREA) for plane in filtered]
    )
    place = np.arange(64) // 16
    bins = (place[:, None] * 4 + place) * 4 + blocks.argmax(axis=0)
    return np.rint(np.bincount(bins[blocks.max(axis=0) >= 1.5], minlength=64) * 255 / 256)


def vectorised_blocks(views):
    """The papers' descriptors in NumPy, OpenCV and scikit-image, from the same resized copies."""
    means, deviations = (values.ravel() for values in cv2.meanStdDev(views.hsv_128))
    blocks = cv2.resize(np.float32(views.hsv_128), (32, 32), interpolation=cv2.INTER_AREA)
    return {
        "bitmaps": np.packbits((blocks >= means).transpose(2, 0, 1)).view(np.uint64),
        "moments": np.concatenate((means, deviations)) / 255,
        "cooccurrence": cooccurrence(views.grey_256),
        "edges": edges(views.grey_256),
        "centre": cv2.calcHist([views.rgb_128[32:96, 32:96]], [0, 1, 2], None, [4] * 3, [0, 256] * 3).ravel(),
        "coarseness": coarseness(views.grey),
        "contrast": contrast(views.grey),
        "directionality": directionality(views.grey),
    }


def main(targets):
    content = encoded(cv2.resize(skimage.data.coffee(), (384, 256), interpolation=cv2.INTER_AREA), "JPEG")
    pixels = decode(content).pixels
    views = Views.of(pixels)
    expected = vectorised_blocks(views)
    for name, values in paper_blocks(views).items():
        assert_allclose(values, expected[name], rtol=1e-3, err_msg=f"the two versions of {name} differ")

    seconds = best_seconds(
        {
            "Pillow's decoding": lambda: Image.open(io.BytesIO(content)).load(),
            "papers' descriptors": lambda: paper_blocks(Views.of(pixels)),
            "the same, vectorised": lambda: vectorised_blocks(Views.of(pixels)),
            "adaptive descriptors": lambda: adaptive_blocks(views),
            "thumbnail": lambda: thumbnail(pixels),
        },
        turns=30,
        repeats=10,
    )
    decoding, tuned, vectorised, *_ = seconds.values()
    for name, taken in seconds.items():
        print(f"{name:<22}{taken * 1000:6.2f} ms {taken / decoding:6.1f} x decoding")
    targets.at_most("The papers' descriptors, times as long as decoding", tuned / decoding, 3)
    targets.at_least("Times as fast as the vectorised version", vectorised / tuned, 6)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1), Targets() as targets:
        main(targets)
