"""Vectors in four bits a dimension: an eighth of the memory to scan, for nearly right dot products."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats

Codes = NDArray[np.uint16]
"""Shape (n, dimensions / 4). Word j holds dimension j of each quarter of the vector."""

_MIDDLE = 7.5
# Sums are kept in 16 bits, which is twice as fast as 32. These two bound a product, with room for rounding.
_SPREAD = 2.8
_SUM_LIMIT = 27_000


@dataclass(frozen=True)
class Sketch:
    """Puts all dimensions on one scale. Each vector then has a step of its own, so nothing is clipped."""

    mean: Floats
    deviations: Floats

    @classmethod
    def fit(cls, vectors: Floats) -> Self:
        count = max(len(vectors), 1)
        mean = vectors.sum(axis=0) / count
        variances = np.square(vectors - mean).sum(axis=0) / count
        floor = 0.02 * variances.sum() / max(len(variances), 1) + 1e-12  # a later image may differ anywhere
        return cls(mean, np.sqrt(variances + floor).astype(np.float32))

    def encode(self, vectors: Floats) -> tuple[Codes, Floats]:
        """The codes, and each vector's step."""
        scaled = (vectors - self.mean) / self.deviations
        codes = np.empty((len(vectors), vectors.shape[1] // 4), np.uint16)
        steps = np.empty(len(vectors), np.float32)
        _encode(scaled, codes, steps)
        return codes, steps

    def products(self, direction: Floats, codes: Codes, steps: Floats) -> Floats:
        """Estimates `vectors @ direction`."""
        scaled = direction * self.deviations
        unit = max(float(np.linalg.norm(scaled)), 1e-30) * _SPREAD * len(scaled) ** 0.5 / _SUM_LIMIT
        weights = np.rint(scaled / unit).astype(np.int16).reshape(4, -1)
        offset = (_MIDDLE * int(weights.sum()) + 32_768) % 65_536 - 32_768
        estimates = np.empty(len(codes), np.float32)
        scan = _scanner(codes.shape[1])
        scan(codes, steps, weights, int(offset), unit, float(self.mean @ direction), estimates)
        return estimates


@kernel
def _encode(scaled: Floats, codes: Codes, steps: Floats) -> None:
    words = codes.shape[1]
    for row in range(len(scaled)):
        largest, squares = np.float32(1e-20), np.float32(0)
        for value in scaled[row]:
            largest, squares = max(largest, abs(value)), squares + value * value
        steps[row] = max(largest / _MIDDLE, (squares / (4 * words)) ** 0.5 / _SPREAD)
        inverse = np.float32(1) / steps[row]
        codes[row] = 0
        for quarter in range(4):
            for word in range(words):
                level = np.uint16(scaled[row, quarter * words + word] * inverse + np.float32(_MIDDLE + 0.5))
                codes[row, word] |= level << (4 * quarter)


@cache
def _scanner(words: int) -> Callable[..., None]:
    """Compiled for one width, since only a loop of known length is unrolled into whole vector registers."""

    @kernel
    def scan(
        codes: Codes,
        steps: Floats,
        weights: NDArray[np.int16],
        offset: int,
        unit: float,
        base: float,
        estimates: Floats,
    ) -> None:
        for row in range(len(codes)):
            total = np.int16(-offset)  # it may wrap on the way, and ends within range
            for word in range(words):
                code = codes[row, word]
                total = np.int16(
                    total
                    + np.int16(code & 15) * weights[0, word]
                    + np.int16((code >> 4) & 15) * weights[1, word]
                    + np.int16((code >> 8) & 15) * weights[2, word]
                    + np.int16(code >> 12) * weights[3, word]
                )
            estimates[row] = np.float32(total) * steps[row] * np.float32(unit) + np.float32(base)

    return scan
