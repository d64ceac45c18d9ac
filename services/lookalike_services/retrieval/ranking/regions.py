"""The parts of stored pictures: which resemble an uploaded example, and where a hit shows a concept."""

import numpy as np
from numpy.typing import NDArray

from lookalike.v1 import retrieval_pb2 as pb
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

BY_CHANCE, WEIGHT = 0.03, 1.0
"""Beyond this much above the usual picture, a best region's product adds to the preference at this rate.

Chosen on objects cropped from the Objects set, and on whole Corel-5k pictures."""


class Crop:
    """An uploaded picture may be a detail of a stored one, which only that one's regions then resemble."""

    def __init__(self, snapshot: Snapshot, direction: Floats) -> None:
        self._snapshot = snapshot
        self.direction = direction
        _, sampled, rows = snapshot.statistics.sample.pictures
        rows = rows[regions.present(sampled, rows)]
        self._usual = float(np.median(regions.best(direction, sampled, rows)[0])) if len(rows) else 0.0

    @classmethod
    def of(cls, snapshot: Snapshot, query: Query) -> "Crop | None":
        if "regions" not in snapshot.columns or query.search.method != pb.METHOD_ADAPTIVE:
            return None
        is_upload = np.array([not example.HasField("id") for example in query.search.examples], bool)
        uploads = query.examples[is_upload & ~lacks(query.examples, "regions")]
        if not len(uploads):
            return None
        mean = regions.mean_vectors(uploads["regions"]).mean(axis=0) - snapshot.statistics.sample.mean_region
        return cls(snapshot, LENGTH * unit(mean[None])[0])

    def preferences(self, part: Part) -> Floats:
        _, stored, rows = self._snapshot.pictures(part)
        products, _ = regions.best(self.direction, stored, rows)
        return np.asarray(WEIGHT * np.maximum(products - (self._usual + BY_CHANCE), 0), np.float32)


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
