"""The formulas of both papers, transcribed pixel by pixel. Slow and plain: the oracles of the descriptors."""

import itertools
import math

import numpy as np


def coarseness(grey):
    padded = np.pad(grey.astype(float), 32, "symmetric")

    def mean(top, left, side):
        return padded[32 + top : 32 + top + side, 32 + left : 32 + left + side].mean()

    def difference(y, x, side):
        across = mean(y - side // 2, x, side) - mean(y - side // 2, x - side, side)
        down = mean(y, x - side // 2, side) - mean(y - side, x - side // 2, side)
        return max(abs(across), abs(down))

    best = [max((difference(y, x, 2**k), k) for k in range(6))[1] for y, x in np.ndindex(grey.shape)]
    return np.bincount(best, minlength=6) / grey.size


def contrast(grey):
    height, width = grey.shape
    values = []
    for i, j in np.ndindex(5, 5):
        block = grey[i * height // 5 : (i + 1) * height // 5, j * width // 5 : (j + 1) * width // 5]
        sigma = block.std() if block.size else 0
        values.append(sigma / (np.mean((block - block.mean()) ** 4) / sigma**4) ** 0.25 if sigma else 0)
    return np.array(values) / 127.5


def directionality(grey):
    padded, histogram = np.pad(grey.astype(int), 1, "edge"), np.zeros(16)
    for y, x in np.ndindex(grey.shape):
        window = padded[y : y + 3, x : x + 3]
        across, down = window[:, 2].sum() - window[:, 0].sum(), window[2].sum() - window[0].sum()
        if (abs(across) + abs(down)) / 2 >= 12:
            histogram[round(math.atan2(down, across) / math.pi * 16) % 16] += 1
    return histogram / histogram.sum() if histogram.any() else np.full(16, 1 / 16)


def moments(hsv):
    pixels = hsv.reshape(-1, 3) / 255
    mean = pixels.sum(axis=0) / len(pixels)
    return np.concatenate((mean, (((pixels - mean) ** 2).sum(axis=0) / (len(pixels) - 1)) ** 0.5))


def bitmaps(hsv):
    return [
        plane[y : y + 4, x : x + 4].mean() >= plane.mean()
        for plane in hsv.transpose(2, 0, 1)
        for y in range(0, hsv.shape[0], 4)
        for x in range(0, hsv.shape[1], 4)
    ]


def cooccurrence(grey):
    statistics = np.zeros(4)
    for down, across in (0, 1), (-1, 1), (-1, 0), (-1, -1):
        matrix = np.zeros((8, 8))
        for y, x in np.ndindex(grey.shape):
            if 0 <= y + down < grey.shape[0] and 0 <= x + across < grey.shape[1]:
                i, j = grey[y, x] // 32, grey[y + down, x + across] // 32
                matrix[i, j] += 1
                matrix[j, i] += 1
        for (i, j), p in np.ndenumerate(matrix / matrix.sum()):
            if p:
                statistics += p**2, -p * math.log(p), p * (i - j) ** 2, p / (1 + (i - j) ** 2)
    return statistics / 4


def edge_histogram(grey):
    vertical = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]) / 8
    filters = vertical, vertical.T, vertical + vertical.T, vertical - vertical.T
    padded, (height, width) = np.pad(grey, 1, "reflect"), grey.shape
    histogram = np.zeros((4, 4, 4))
    for top, left in itertools.product(range(0, height, 4), range(0, width, 4)):
        windows = [padded[top + y : top + y + 3, left + x : left + x + 3] for y, x in np.ndindex(4, 4)]
        shares = np.array([np.mean([abs((window * f).sum()) for window in windows]) for f in filters])
        shares[2:] /= math.sqrt(2)
        if shares.max() >= 1.5:
            histogram[top * 4 // height, left * 4 // width, shares.argmax()] += 1
    return np.rint(histogram.ravel() / (height * width / 256) * 255)


def central_histogram(rgb):
    histogram, (height, width) = np.zeros((4, 4, 4)), rgb.shape[:2]
    for pixel in rgb[height // 4 : 3 * height // 4, width // 4 : 3 * width // 4].reshape(-1, 3):
        histogram[tuple(pixel // 64)] += 1
    return histogram.ravel()
