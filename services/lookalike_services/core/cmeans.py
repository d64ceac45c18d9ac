"""Fuzzy c-means with exponent m = 2 and the Euclidean norm: Sreena and George (2013), equations 1 to 3."""

import numpy as np

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats

_CHUNK = 512  # points whose distances and weights stay in the first-level cache


def fit(points: Floats, start: Floats, tolerance: float = 1e-4, iterations: int = 300) -> Floats:
    """Centres of shape (c, d) for points of shape (n, d), moved from `start` until the partition settles.

    It has settled when no membership changes by `tolerance`. A centre that attracts nothing stays put.
    """
    columns, centres = _columns(points), np.array(start, np.float32, order="C")
    partition = np.zeros((len(centres), len(points)), np.float32)
    for _ in range(iterations):
        moved, sums, weights = _step(columns, centres, partition, tolerance)
        np.divide(sums, weights, out=centres, where=weights > 0, casting="same_kind")
        if not moved:
            break
    return centres


def memberships(points: Floats, centres: Floats) -> Floats:
    """Shape (n, c), each row summing to 1. A point that lies on centres belongs to those alone, equally."""
    partition = np.zeros((len(centres), len(points)), np.float32)
    _step(_columns(points), np.array(centres, np.float32, order="C"), partition, 0.0)
    return partition.T


def spread_start(points: Floats, order: Floats, clusters: int) -> Floats:
    """A start that needs no random numbers: the means of equal runs of the points, sorted by `order`."""
    if not len(points):
        return np.zeros((clusters, points.shape[1]), np.float32)
    ranked = points[np.argsort(order, kind="stable")]
    if len(points) < clusters:
        ranked = ranked.repeat(clusters, axis=0)
    return np.array([run.mean(axis=0, dtype=float) for run in np.array_split(ranked, clusters)], np.float32)


def _columns(points: Floats) -> Floats:
    return np.array(points.T, np.float32, order="C")


def _step(
    columns: Floats, centres: Floats, partition: Floats, tolerance: float
) -> tuple[int, Floats, Floats]:
    """Update the partition in place. Returns how many memberships moved, and both sides of equation 1."""
    sums, weights = np.zeros_like(centres), np.zeros((len(centres), 1), np.float32)
    scratch = np.empty((len(centres) + 2, _CHUNK), np.float32)
    return _sweep(columns, centres, partition, np.float32(tolerance), sums, weights, scratch), sums, weights


@kernel
def _sweep(
    columns: Floats,
    centres: Floats,
    partition: Floats,
    tolerance: np.float32,
    sums: Floats,
    weights: Floats,
    scratch: Floats,
) -> int:
    clusters, dimensions = centres.shape
    nearest, total, moved = scratch[clusters], scratch[clusters + 1], 0
    for start in range(0, columns.shape[1], _CHUNK):
        size = min(_CHUNK, columns.shape[1] - start)
        for k in range(size):
            nearest[k], total[k] = np.inf, 0
        for i in range(clusters):
            squares = scratch[i]
            for k in range(size):
                squares[k] = 0
            for j in range(dimensions):
                values, centre = columns[j, start:], centres[i, j]
                for k in range(size):
                    squares[k] += (values[k] - centre) * (values[k] - centre)
            for k in range(size):
                nearest[k] = min(nearest[k], squares[k])
        for i in range(clusters):
            # Relative to the nearest centre nothing overflows, and the zero-distance rule follows.
            pull = scratch[i]
            for k in range(size):
                pull[k] = nearest[k] / pull[k] if pull[k] > 0 else np.float32(1)
                total[k] += pull[k]
        for i in range(clusters):
            pull, degrees, weight = scratch[i], partition[i, start:], np.float32(0)
            for k in range(size):
                degree = pull[k] / total[k]
                moved += abs(degree - degrees[k]) >= tolerance
                degrees[k], pull[k] = degree, degree * degree
                weight += degree * degree
            weights[i, 0] += weight
            for j in range(dimensions):
                values, weighted = columns[j, start:], np.float32(0)
                for k in range(size):
                    weighted += pull[k] * values[k]
                sums[i, j] += weighted
    return moved
