"""The papers' methods: fuzzy texture queries, two feature levels, database revision and query description."""

from functools import partial

import numpy as np

from lookalike import limits
from lookalike_services.core.layout import Floats, Records
from lookalike_services.core.levels import level1_rows, level2, qd_distances
from lookalike_services.retrieval.language.logic import MIN_MAX
from lookalike_services.retrieval.language.tree import Like
from lookalike_services.retrieval.language.vocabulary import label
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking import words
from lookalike_services.retrieval.ranking.ranking import Marks, Ranking
from lookalike_services.retrieval.ranking.selection import Selection
from lookalike_services.retrieval.ranking.shortlist import estimate_all
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Part, Snapshot
from lookalike_services.runtime.errors import check_limit

LEVEL1, LEVEL2, RETRIEVAL_SET = 200, 100, 10
SHORTLIST = 512
_PAIRS_AT_ONCE = 1 << 20
_HALF_SIMILAR = 4.0  # about the distance, at either level, from a picture to the edge of its kind


def search(snapshot: Snapshot, query: Query) -> Ranking:
    """The revised database: the best 100 by words, or by level 2 among the best 200 by level 1."""
    cutoffs = query.search.cutoffs
    keep = max(cutoffs.level2 or LEVEL2, query.search.limit)
    selection = Selection.of(snapshot, query)
    score = partial(_score, snapshot, query)
    if not len(query.examples):
        fits = partial(estimate_all, snapshot, lambda block: _fit(snapshot, query, block)[0])
        return selection.search(fits, SHORTLIST, score, keep, query.search.min_score)
    nearness = estimate_all(
        snapshot, lambda block: -_level1(snapshot, query.examples, snapshot.gather("level1", block))
    )
    passed = selection.search(
        lambda: nearness, 0, lambda rows: Ranking(rows, nearness[rows]), max(cutoffs.level1 or LEVEL1, keep)
    )
    return selection.best(score(passed.rows), keep, query.search.min_score)


def revise(snapshot: Snapshot, query: Query, database: Ranking, marks: Marks, describe: bool) -> Ranking:
    """Database revision: ticked images first, rejected ones gone. With `describe`, query description too."""
    rest = database.take(
        np.flatnonzero(
            ~np.isin(database.rows, np.concatenate((marks.relevant, marks.irrelevant)), kind="sort")
        )
    )
    if describe and len(marks.relevant):
        votes = _votes(
            snapshot, marks.relevant, rest.rows, query.search.cutoffs.retrieval_set or RETRIEVAL_SET
        )
        order = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
        rest = Ranking(rest.rows[order], (votes[order] / len(marks.relevant)).astype(np.float32))
    # Images that were passed over stay in the database, behind those not yet seen.
    rest = rest.take(np.argsort(np.isin(rest.rows, marks.passed, kind="sort"), kind="stable"))
    scores = np.concatenate((np.ones(len(marks.relevant), np.float32), rest.scores))
    return Ranking(np.concatenate((marks.relevant, rest.rows)), np.minimum.accumulate(scores))


def page(snapshot: Snapshot, query: Query, database: Ranking) -> Ranking:
    top = database.take(slice(query.search.limit))
    return (
        top
        if top.explanation
        else Ranking(top.rows, top.scores, _score(snapshot, query, top.rows).explanation)
    )


def _votes(snapshot: Snapshot, ticked: Rows, others: Rows, set_size: int) -> Rows:
    """For each of the others, how many ticked images have it in their retrieval set."""
    check_limit(
        len(ticked) * len(others),
        limits.PAPER_COMPARISONS,
        "pairs of a ticked image and one of the revised database",
    )
    votes, step = np.zeros(len(others), np.int64), max(1, _PAIRS_AT_ONCE // max(1, len(others)))
    records = snapshot.records(others)
    for start in range(0, len(ticked), step):
        distances = qd_distances(snapshot.records(ticked[start : start + step]), records)
        votes += np.bincount(
            np.argsort(distances, axis=1, kind="stable")[:, :set_size].ravel(), minlength=len(others)
        )
    return votes


def _score(snapshot: Snapshot, query: Query, rows: Rows) -> Ranking:
    scores, explanation = _fit(snapshot, query, rows) if query.words else (np.ones(len(rows), np.float32), {})
    if len(query.examples):
        records = snapshot.records(rows)
        shape = np.min([level2(example, records) for example in query.examples[:, None]], axis=0)
        explanation["colour and texture"] = _similarity(
            _level1(snapshot, query.examples, level1_rows(records))
        )
        explanation["shape"] = _similarity(shape)
        scores = np.minimum(scores, explanation["shape"])
    return Ranking(rows, scores, explanation)


def _fit(snapshot: Snapshot, query: Query, part: Part) -> tuple[Floats, dict[str, Floats]]:
    """The membership in the words, and in each of their clauses."""
    assert query.words

    def resemblance(like: Like) -> Floats:
        return _similarity(_level1(snapshot, query.likes[like], snapshot.gather("level1", part)))

    memberships = words.memberships(snapshot, query, part, "paper_terms", resemblance)
    return MIN_MAX.evaluate(query.words, memberships), {
        label(clause): values for clause, values in memberships.items()
    }


def _level1(snapshot: Snapshot, examples: Records, rows: Records) -> Floats:
    """From several examples, a distance is the least over them."""
    distances = snapshot.statistics.levels.level1(examples[:1], rows)
    for example in examples[1:, None]:
        np.minimum(distances, snapshot.statistics.levels.level1(example, rows), out=distances)
    return distances


def _similarity(distances: Floats) -> Floats:
    """The paper ranks by distance alone. This keeps its order, as a score from 0 to 1."""
    return np.asarray(1 / (1 + np.square(distances / _HALF_SIMILAR)), np.float32)
