"""The grey-level co-occurrence statistics of Sreedevi's database revision paper, section II.A."""

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.extractor.descriptors.counting import counts
from lookalike_services.extractor.scaling import Pixels

LEVELS = 8

_SQUARED_GAPS = (np.subtract.outer(np.arange(LEVELS), np.arange(LEVELS)) ** 2).ravel()


def cooccurrence(grey: Pixels) -> Floats:
    """Shape (4,): energy, entropy, contrast and homogeneity (equations 4 to 7).

    Each is the mean over four symmetric matrices, of neighbours at 0, 45, 90 and 135 degrees.
    """
    second = grey // (256 // LEVELS)
    first = second * LEVELS
    pairs = (
        first[:, :-1] + second[:, 1:],
        first[1:, :-1] + second[:-1, 1:],
        first[:-1] + second[1:],
        first[:-1, :-1] + second[1:, 1:],
    )
    directed = np.array([counts(codes, LEVELS**2) / codes.size for codes in pairs]).reshape(4, LEVELS, LEVELS)
    matrices = (directed + directed.transpose(0, 2, 1)).reshape(4, -1) / 2
    seen, mean = matrices[matrices > 0], matrices.sum(axis=0) / 4
    energy, entropy = seen @ seen / 4, -seen @ np.log(seen) / 4
    return np.array([energy, entropy, mean @ _SQUARED_GAPS, mean @ (1 / (1 + _SQUARED_GAPS))], np.float32)
