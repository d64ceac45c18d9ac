"""How well images fit each clause of a query."""

from collections.abc import Callable

from lookalike_services.core.appearance import APPEARANCE_TERMS
from lookalike_services.core.layout import Floats
from lookalike_services.core.terms import TEXTURE_TERMS
from lookalike_services.retrieval.language.tree import Clause, Like, Term
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.replica.snapshot import Part, Snapshot

Memberships = dict[Clause, Floats]


def memberships(
    snapshot: Snapshot, query: Query, part: Part, textures: str, resemblance: Callable[[Like], Floats]
) -> Memberships:
    """In each clause. A method brings its own column of texture terms, and its own idea of resemblance."""
    found: Memberships = {}
    for concept, described in query.concepts.items():
        found[concept] = snapshot.statistics.sample.memberships(described.vectors, snapshot.pictures(part))
    for clause in query.clauses:
        if isinstance(clause, Like):
            found[clause] = resemblance(clause)
        elif isinstance(clause, Term) and clause.name in TEXTURE_TERMS:
            found[clause] = snapshot.columns[textures][part, TEXTURE_TERMS.index(clause.name)]
        elif isinstance(clause, Term):
            found[clause] = snapshot.columns["appearance_terms"][part, APPEARANCE_TERMS.index(clause.name)]
    return {clause: found[clause] for clause in query.clauses}
