"""How well images fit the words of an adaptive query."""

import numpy as np

from lookalike_services.core.appearance import APPEARANCE_TERMS
from lookalike_services.core.layout import Floats
from lookalike_services.core.terms import TEXTURE_TERMS
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.tree import Clause, Concept, Like
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.examples import Taste
from lookalike_services.retrieval.replica.snapshot import Part, Snapshot

Memberships = dict[Clause, Floats]


class Words:
    def __init__(self, snapshot: Snapshot, query: Query) -> None:
        self._snapshot = snapshot
        self._query = query
        self._clauses = tree.clauses(query.words)
        self._tastes = {
            like: Taste.of_examples(snapshot, record, query.exact) for like, record in query.likes.items()
        }

    def memberships(self, part: Part) -> Memberships:
        return {clause: self._membership(clause, part) for clause in self._clauses}

    def _membership(self, clause: Clause, part: Part) -> Floats:
        if isinstance(clause, Like):
            return self._tastes[clause].resemblance(part)
        return membership(self._snapshot, self._query, clause, part, "terms")


def membership(snapshot: Snapshot, query: Query, clause: Clause, part: Part, textures: str) -> Floats:
    """In a concept or a term. `textures` is the column of texture terms, which each method has its own of."""
    if isinstance(clause, Concept):
        vector = query.concepts[clause]
        return snapshot.statistics.concepts.memberships(vector, snapshot.products("subjects", vector, part))
    if str(clause) in TEXTURE_TERMS:
        return np.asarray(snapshot.columns[textures][part, TEXTURE_TERMS.index(str(clause))])
    return np.asarray(snapshot.columns["appearance_terms"][part, APPEARANCE_TERMS.index(str(clause))])
