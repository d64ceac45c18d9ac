"""The adaptive method: words and examples as memberships, and learning from every mark."""

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.core.learning import Preference, membership
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.logic import MIN_MAX, PRODUCT
from lookalike_services.retrieval.language.tree import Clause, Node, Not, Term
from lookalike_services.retrieval.language.vocabulary import label
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking import words
from lookalike_services.retrieval.ranking.examples import preferred, resemblance
from lookalike_services.retrieval.ranking.ranking import Marks, Ranking
from lookalike_services.retrieval.ranking.selection import Selection
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot

NOISE = 0.6
PULL = 0.45
WANTED = 0.18
"""The preference at which a tick is as likely as not."""

TRUST_IN_WORDS = 0.8
"""The preference expected for an image that fits the words fully, until marks near it say otherwise."""

HOLDS, STRICTNESS = 0.6, 10
"""A condition that is this true costs nothing. Below it, the score falls with this power."""


def rank(snapshot: Snapshot, query: Query, marks: Marks) -> Ranking:
    """The best images that have not been shown."""
    selection = Selection.of(snapshot, query, marks)
    ranking = score(snapshot, query, marks, np.flatnonzero(selection.mask))
    return selection.best(ranking, query.search.limit, query.search.min_score)


def score(snapshot: Snapshot, query: Query, marks: Marks, rows: Rows) -> Ranking:
    """The exact scores of these rows. None depends on which other rows are asked for."""
    described = words.score(snapshot, query, rows)
    if len(marks.relevant) or len(marks.irrelevant):
        return _revised(snapshot, query, marks, described)
    if not len(query.examples):
        return described
    likeness = resemblance(snapshot, query.examples, rows)
    scores = PRODUCT.all_of((described.scores, likeness)) if query.words else likeness
    return Ranking(rows, scores, described.explanation | {"like the example": likeness})


def learn(snapshot: Snapshot, query: Query, marks: Marks) -> tuple[float, Preference]:
    """The weight of the words, and what the marks add to them. The query's examples count as ticked."""
    fusion = snapshot.statistics.fusion
    marked = np.concatenate((marks.relevant, marks.irrelevant))
    ticked, fits = np.isin(marked, marks.relevant), words.score(snapshot, query, marked).scores
    # Words that the ticked images do not fit were a poor description, and count for less.
    trust = TRUST_IN_WORDS * float((1 + fits[ticked].sum()) / (1 + ticked.sum())) if query.words else 0.0
    vectors = np.vstack((fusion.vectors(query.examples), snapshot.gather("vectors", marked)))
    targets = np.concatenate((np.ones(len(query.examples), np.float32), ticked - trust * fits))
    return trust, Preference.fit(vectors, targets, fusion.facets, NOISE)


def _revised(snapshot: Snapshot, query: Query, marks: Marks, described: Ranking) -> Ranking:
    rows = described.rows
    trust, preference = learn(snapshot, query, marks)
    learned = membership(trust * described.scores + preferred(snapshot, preference, rows, PULL), WANTED)
    scores = learned * _allowed(query.words, described) if query.words else learned.copy()
    # A marked image stays on its own side of 0.5, and how far shows whether the other marks agree.
    ticked = np.isin(rows, marks.relevant)
    marked = ticked | np.isin(rows, marks.irrelevant)
    scores[marked] = (scores[marked] + ticked[marked]) / 2
    return Ranking(rows, scores, described.explanation | {"your marks": learned}, preference.shares)


def _allowed(node: Node, described: Ranking) -> Floats:
    """1 where the conditions hold: the terms, and whatever is ruled out. No mark overrides those.

    A concept that is asked for counts as true here, since ticks show better than a phrase what was meant.
    """
    memberships = {clause: described.explanation[label(clause)] for clause in tree.clauses(node)}
    for clause in memberships:
        if not isinstance(clause, Term) and _is_asked_for(clause, node):
            memberships[clause] = np.ones_like(described.scores)
    return np.asarray(np.minimum(MIN_MAX.evaluate(node, memberships) / HOLDS, 1) ** STRICTNESS)


def _is_asked_for(clause: Clause, node: Node, negated: bool = False) -> bool:
    """Whether the clause is nowhere ruled out."""
    if node == clause:
        return not negated
    return all(
        _is_asked_for(clause, child, negated != isinstance(node, Not)) for child in tree.children(node)
    )
