"""All descriptors fused into one unit vector, whose dot product is the adaptive similarity."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike_services.core.layout import Floats, Records

FACETS = {"colour": slice(0, 70), "texture": slice(70, 161)}


@dataclass(frozen=True)
class Fusion:
    mean: Floats
    scales: Floats

    @classmethod
    def fit(cls, sample: Records) -> Self:
        parts = [part if len(part) else np.zeros((1, part.shape[1]), np.float32) for part in _parts(sample)]
        scales = [np.full(part.shape[1], (part.var(axis=0).sum() + 1e-4) ** -0.5) for part in parts]
        return cls(np.hstack(parts).mean(axis=0), np.concatenate(scales).astype(np.float32))

    def vectors(self, records: Records) -> Floats:
        vectors = (np.hstack(_parts(records)) - self.mean) * self.scales + np.float32(1e-3)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def _parts(records: Records) -> list[Floats]:
    names = "centre", "moments", "edges", "directionality", "coarseness"
    return [*(np.sqrt(records[name], dtype=np.float32) for name in names), records["contrast"][:, ::6]]
