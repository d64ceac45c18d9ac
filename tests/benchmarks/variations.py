"""Any number of feature records that cluster as a few thousand real ones do.

A real record is the mean of its neighbourhood plus a quirk of its own. A variation keeps that mean and part
of the quirk, and makes up the rest from other records' quirks, so it is as far from the mean as a real one
and varies along the directions that real ones do.
"""

import numpy as np
from scipy import sparse

NEIGHBOURS = 32
KEPT = 0.45  # of the seed's own quirk
NEAR_QUIRKS, FAR_QUIRKS = 6, 6
SPLICED = ("bitmaps", "miniature", "tints")
"""Bits cannot be blended, and blended miniatures would pass for copies: each row comes from a neighbour."""
COPIED = ("extent", "regions", "missing")
NORMS = {"coarseness": 1, "directionality": 1, "centre": 1, "palette": 4, "embedding": 2}
"""The blocks that have the same norm in every picture, with its order."""


class Variations:
    def __init__(self, seeds, classes):
        self.seeds = seeds
        self.neighbours = _neighbours(seeds["embedding"].astype(np.float32), np.asarray(classes))
        self.blended = {
            name: _Blend(seeds[name], self.neighbours, NORMS.get(name))
            for name in seeds.dtype.names
            if name not in (*SPLICED, *COPIED)
        }

    def draw(self, count, random):
        """New records, and the seed of each."""
        origins = random.integers(len(self.seeds), size=count)
        records = np.zeros(count, self.seeds.dtype)
        for name in COPIED:
            records[name] = self.seeds[name][origins]
        for name in SPLICED:
            rows = self.seeds[name].shape[1]
            records[name] = self.seeds[name][self._near(origins, rows, random), np.arange(rows)]
        mixture = self._mixture(origins, random)
        for name, blend in self.blended.items():
            records[name] = blend.mix(mixture)
        return records, origins

    def _near(self, origins, each, random):
        ranks = random.integers(self.neighbours.shape[1], size=(len(origins), each))
        return self.neighbours[origins[:, None], ranks]

    def _mixture(self, origins, random):
        """A row of weights for each new record, over the seeds' anchors and then their quirks."""
        count, seeds = len(origins), len(self.seeds)
        near, far = self._near(origins, NEAR_QUIRKS, random), random.integers(seeds, size=(count, FAR_QUIRKS))
        weights = random.standard_normal((count, NEAR_QUIRKS + FAR_QUIRKS), np.float32)
        weights *= np.sqrt(1 - KEPT**2) / np.linalg.norm(weights, axis=1, keepdims=True)
        weights = np.column_stack((np.ones(count, np.float32), weights))
        columns = np.column_stack((origins, seeds + near, seeds + far))
        starts = np.arange(count + 1) * columns.shape[1]
        return sparse.csr_array((weights.ravel(), columns.ravel(), starts), (count, 2 * seeds))


class _Blend:
    """One block. Its mixtures stay within the range of the real values."""

    def __init__(self, block, neighbours, order):
        values = block.astype(np.float32)
        means = sum(values[column] for column in neighbours.T) / neighbours.shape[1]
        quirks = values - means
        self.parts = np.concatenate((means + KEPT * quirks, quirks))
        self.range = values.min(axis=0), values.max(axis=0)
        self.whole = block.dtype.kind == "u"
        self.order = order
        self.norm = order and np.median(np.linalg.norm(values, order, axis=1))

    def mix(self, mixture):
        values = mixture @ self.parts
        values.clip(*self.range, out=values)
        if self.order:
            values += 1e-6  # a histogram that was clipped to nothing favours no bin
            values *= self.norm / np.linalg.norm(values, self.order, axis=1, keepdims=True)
        return np.rint(values) if self.whole else values


def _neighbours(vectors, classes):
    """Each record's nearest others, those of its own class first, so that a variation keeps the class."""
    count, nearest = min(NEIGHBOURS, len(vectors) - 1), []
    for start in range(0, len(vectors), 1024):
        part = slice(start, start + 1024)
        distances = (classes[part, None] != classes) * np.float32(2) - vectors[part] @ vectors.T
        np.fill_diagonal(distances[:, part], np.inf)
        nearest.append(np.argpartition(distances, count - 1)[:, :count].copy())
    return np.concatenate(nearest)


def resemblance(vectors, queries=500):
    """Figures by which made-up embeddings can be held against real ones."""
    vectors = vectors.astype(np.float32)
    cosines = vectors[:: max(1, len(vectors) // queries)] @ vectors.T
    best = -np.sort(np.partition(-cosines, 20)[:, :21])
    variances = np.linalg.eigvalsh(np.cov(vectors[:: max(1, len(vectors) // 20_000)].T))[::-1]
    shares = variances.cumsum() / variances.sum()
    return {
        "cosine to any": cosines.mean(),
        "to the nearest": np.median(best[:, 1]),
        "to the 20th": np.median(best[:, 20]),
        **{f"variance in {axes} axes": shares[axes - 1] for axes in (16, 64, 256)},
    }
