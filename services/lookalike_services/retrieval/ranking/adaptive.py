"""The adaptive method: monotone terms, fused descriptors, and learning from every mark."""

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking import words
from lookalike_services.retrieval.ranking.examples import resemblance
from lookalike_services.retrieval.ranking.ranking import Marks, Ranking
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot

RIDGE = 0.5


def rank(snapshot: Snapshot, query: Query, marks: Marks) -> Ranking:
    """The best images that have not been shown."""
    mask = query.candidates(snapshot)
    mask[np.concatenate((marks.relevant, marks.irrelevant, marks.passed))] = False
    return score(snapshot, query, marks, np.flatnonzero(mask)).best(
        snapshot, query.search.limit, query.search.min_score
    )


def score(snapshot: Snapshot, query: Query, marks: Marks, rows: Rows) -> Ranking:
    """The exact scores of these rows."""
    described = words.score(snapshot, query, rows)
    if len(marks.relevant) or len(marks.irrelevant):
        name, likeness = "your marks", _learn(snapshot, query.examples, marks)[rows]
    elif len(query.examples):
        name, likeness = "like the example", resemblance(snapshot, query.examples)[rows]
    else:
        return described
    return Ranking(rows, described.scores * likeness, described.explanation | {name: likeness})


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
