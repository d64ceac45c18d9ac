"""The parts of stored pictures: which resemble an uploaded example, and where a hit shows a concept."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lookalike_services.core import regions
from lookalike_services.core.layout import Floats, lacks
from lookalike_services.core.whitening import unit
from lookalike_services.retrieval.language.vocabulary import label
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.replica.snapshot import Part, Snapshot

EXAMPLE = "like the example"

LENGTH = 0.17
"""Of a direction among regions. A phrase's is about the same, so small regions are doubted as much."""

BY_CHANCE = 0.9
"""The quantile of the collection's best regions above which one resembles the example."""


class Crop:
    """An uploaded picture may be a detail of a stored one, which only that one's regions then resemble."""

    def __init__(self, snapshot: Snapshot, direction: Floats) -> None:
        self._snapshot = snapshot
        self.direction = direction

    @classmethod
    def of(cls, snapshot: Snapshot, query: Query) -> "Crop | None":
        if "regions" not in snapshot.columns or not query.uploads:
            return None
        uploads = query.examples[query.uploads]
        uploads = uploads[~lacks(uploads, "regions")]
        if not len(uploads):
            return None
        mean = regions.mean_vectors(uploads["regions"]).mean(axis=0) - snapshot.statistics.sample.mean_region
        return cls(snapshot, LENGTH * unit(mean[None])[0])

    def resemblance(self, part: Part) -> Floats:
        """On the scale of a preference, and 0 for most pictures."""
        _, stored, rows = self._snapshot.pictures(part)
        return np.asarray(np.maximum(regions.best(self.direction, stored, rows)[0] - self._by_chance, 0))

    @cached_property
    def _by_chance(self) -> float:
        _, sampled, rows = self._snapshot.statistics.sample.pictures
        products, _ = regions.best(self.direction, sampled, rows)
        products = products[np.isfinite(products)]
        return max(float(np.quantile(products, BY_CHANCE, method="lower")), 0) if len(products) else 0.0


def places(snapshot: Snapshot, query: Query, page: Ranking) -> dict[str, NDArray[np.float64]]:
    """By the names of the explanation, a box for each row."""
    directions = {
        label(concept): vectors.meaning.regions[0] if vectors.focus else None
        for concept, (vectors, _) in query.concepts.items()
    }
    if EXAMPLE in page.explanation and (crop := Crop.of(snapshot, query)):
        directions[EXAMPLE] = crop.direction
    found = {}
    for name, direction in directions.items():
        if direction is None:
            found[name] = np.tile(regions.WHOLE, (len(page.rows), 1))
        else:
            stored = snapshot.columns["regions"]
            found[name] = regions.boxes(stored, page.rows, regions.best(direction, stored, page.rows)[1])
    return found
