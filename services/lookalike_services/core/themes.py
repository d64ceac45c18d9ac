"""The dense regions of a collection. Leaning towards them keeps neighbours on the same side of a gap."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.core.whitening import unit

MOST_THEMES = 64
IMAGES_PER_THEME = 16
ROUNDS = 4
SOFTNESS = 0.1
"""A theme whose cosine is lower by this much pulls e times less."""

PULL = 0.1
"""Slight, so that a copy stays nearer to its original than to anything else."""


@dataclass(frozen=True)
class Themes:
    centres: Floats

    @classmethod
    def fit(cls, vectors: Floats) -> Self:
        """Spherical k-means on unit vectors. A handful of images has no themes."""
        count = min(MOST_THEMES, len(vectors) // IMAGES_PER_THEME)
        centres = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
        for _ in range(ROUNDS if count else 0):
            members = np.eye(count, dtype=np.float32)[(vectors @ centres.T).argmax(axis=1)]
            centres = unit(np.dot(members.T, vectors))
        return cls(centres)

    def apply(self, vectors: Floats) -> Floats:
        """Unit vectors, each turned slightly towards the themes near it."""
        nearness = np.exp(vectors @ self.centres.T / np.float32(SOFTNESS))
        return unit(vectors + np.float32(PULL) * unit(np.dot(nearness, self.centres)))
