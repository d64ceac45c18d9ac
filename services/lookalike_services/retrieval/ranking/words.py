"""How well images fit the words of an adaptive query."""

import numpy as np

from lookalike_services.core.appearance import APPEARANCE_TERMS
from lookalike_services.core.layout import Floats
from lookalike_services.core.terms import TEXTURE_TERMS
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.logic import PRODUCT
from lookalike_services.retrieval.language.tree import Clause, Concept, Like
from lookalike_services.retrieval.language.vocabulary import label
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.examples import resemblance
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot


def score(snapshot: Snapshot, query: Query, rows: Rows) -> Ranking:
    """The rows' memberships in the words, and in each of their clauses."""
    if query.words is None:
        return Ranking(rows, np.ones(len(rows), np.float32))
    memberships = {clause: _membership(snapshot, query, clause, rows) for clause in tree.clauses(query.words)}
    explanation = {label(clause): values for clause, values in memberships.items()}
    return Ranking(rows, PRODUCT.evaluate(query.words, memberships), explanation)


def shared_membership(snapshot: Snapshot, query: Query, clause: Clause, rows: Rows) -> Floats:
    """Membership in a clause that means the same under every method: a concept, or an appearance term."""
    if isinstance(clause, Concept):
        vector, subjects = query.concepts[clause], snapshot.columns["subjects"]
        # Copying most of a column costs more than multiplying all of it.
        evidence = subjects[rows] @ vector if 4 * len(rows) < len(subjects) else (subjects @ vector)[rows]
        return snapshot.statistics.concepts.memberships(vector, evidence)
    return np.asarray(snapshot.columns["appearance_terms"][rows, APPEARANCE_TERMS.index(str(clause))])


def _membership(snapshot: Snapshot, query: Query, clause: Clause, rows: Rows) -> Floats:
    if isinstance(clause, Like):
        return resemblance(snapshot, query.likes[clause], rows)
    if str(clause) in TEXTURE_TERMS:
        return np.asarray(snapshot.columns["terms"][rows, TEXTURE_TERMS.index(str(clause))])
    return shared_membership(snapshot, query, clause, rows)
