"""The adaptive method: monotone terms, fused descriptors, and learning from every mark."""

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.logic import PRODUCT
from lookalike_services.retrieval.language.tree import Clause, Like
from lookalike_services.retrieval.language.vocabulary import TERMS
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.ranking import Marks, Ranking
from lookalike_services.retrieval.replica.snapshot import Snapshot

RIDGE = 0.5


def rank(snapshot: Snapshot, query: Query, marks: Marks) -> Ranking:
    """The best images that have not been shown."""
    mask = query.candidates(snapshot)
    mask[np.concatenate((marks.relevant, marks.irrelevant, marks.passed))] = False
    rows = np.flatnonzero(mask)
    explanation, scores = {}, np.ones(len(rows), np.float32)
    if query.words:
        memberships = {
            clause: _membership(snapshot, query, clause)[rows] for clause in tree.clauses(query.words)
        }
        explanation = {str(clause): values for clause, values in memberships.items()}
        scores = PRODUCT.evaluate(query.words, memberships)
    if len(marks.relevant) or len(marks.irrelevant):
        explanation["your marks"] = _learn(snapshot, query.examples, marks)[rows]
        scores = scores * explanation["your marks"]
    elif len(query.examples):
        explanation["like the example"] = _resemblance(snapshot, query.examples)[rows]
        scores = scores * explanation["like the example"]
    return Ranking(rows, scores, explanation).best(snapshot, query.search.limit, query.search.min_score)


def _membership(snapshot: Snapshot, query: Query, clause: Clause) -> Floats:
    if isinstance(clause, Like):
        return _resemblance(snapshot, query.likes[clause])
    return np.asarray(snapshot.columns["terms"][:, TERMS.index(str(clause))])


def _resemblance(snapshot: Snapshot, examples: Records) -> Floats:
    cosines = snapshot.columns["vectors"] @ snapshot.statistics.fusion.vectors(examples).T
    return np.asarray(np.clip((1 + cosines.max(axis=1)) / 2, 0, 1))


def _learn(snapshot: Snapshot, examples: Records, marks: Marks) -> Floats:
    """Kernel ridge regression on the marks, with the examples counted as ticked."""
    liked = np.vstack(
        (snapshot.statistics.fusion.vectors(examples), snapshot.gather("vectors", marks.relevant))
    )
    marked = np.vstack((liked, snapshot.gather("vectors", marks.irrelevant)))
    labels = np.where(np.arange(len(marked)) < len(liked), 1, -1).astype(np.float32)
    weights = np.linalg.solve(
        np.exp(marked @ marked.T - 1) + RIDGE * np.eye(len(marked), dtype=np.float32), labels
    )
    return np.asarray(1 / (1 + np.exp(-2 * np.exp(snapshot.columns["vectors"] @ marked.T - 1) @ weights)))
