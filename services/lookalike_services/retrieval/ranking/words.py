"""How well images fit the words of an adaptive query."""

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.logic import PRODUCT
from lookalike_services.retrieval.language.tree import Clause, Like
from lookalike_services.retrieval.language.vocabulary import TERMS
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.examples import resemblance
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot


def score(snapshot: Snapshot, query: Query, rows: Rows) -> Ranking:
    """The rows' memberships in the words, and in each of their clauses."""
    if query.words is None:
        return Ranking(rows, np.ones(len(rows), np.float32))
    memberships = {clause: _membership(snapshot, query, clause)[rows] for clause in tree.clauses(query.words)}
    explanation = {str(clause): values for clause, values in memberships.items()}
    return Ranking(rows, PRODUCT.evaluate(query.words, memberships), explanation)


def _membership(snapshot: Snapshot, query: Query, clause: Clause) -> Floats:
    if isinstance(clause, Like):
        return resemblance(snapshot, query.likes[clause])
    return np.asarray(snapshot.columns["terms"][:, TERMS.index(str(clause))])
