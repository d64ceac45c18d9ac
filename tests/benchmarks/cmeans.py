"""Time an iteration of fuzzy c-means against scikit-fuzzy's, on 50,000 points of 16 dimensions.

Run as `python -m tests.benchmarks.cmeans`. Both start from the same partition, on one thread.
"""

import numpy as np
import skfuzzy
from threadpoolctl import threadpool_limits

from lookalike_services.core import cmeans
from tests.benchmarks.ratios import Targets, best_seconds

ITERATIONS = 10


def compare(clusters, targets):
    random = np.random.default_rng(0)
    means = random.normal(size=(clusters, 16))
    points = np.float32(means[random.integers(clusters, size=50_000)] + random.normal(size=(50_000, 16)))
    start = cmeans.spread_start(points, points[:, 0], clusters)
    columns, partition = np.float64(points.T), np.float64(cmeans.memberships(points, start).T)

    def ours():
        return cmeans.memberships(points, cmeans.fit(points, start, tolerance=0, iterations=ITERATIONS))

    def theirs():
        return skfuzzy.cmeans(columns, clusters, 2, error=0, maxiter=ITERATIONS, init=partition)[1].T

    gap = np.abs(ours() - theirs()).max()
    assert gap < 1e-4, f"the memberships differ by {gap}"
    seconds = best_seconds({"lookalike": ours, "scikit-fuzzy": theirs}, turns=5)
    times = ", ".join(f"{name} {taken / ITERATIONS * 1000:.2f} ms" for name, taken in seconds.items())
    print(f"{clusters} clusters: {times} an iteration; memberships within {gap:.0e}")
    targets.at_least("  times as fast", seconds["scikit-fuzzy"] / seconds["lookalike"], 5)


if __name__ == "__main__":
    with threadpool_limits(1), Targets() as targets:
        for clusters in (3, 5, 10):
            compare(clusters, targets)
