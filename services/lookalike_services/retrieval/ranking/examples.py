"""How much images resemble examples, or whatever else a preference was learned from."""

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.core.learning import Preference, membership
from lookalike_services.core.neighbours import smoothed
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot

SHORTLIST = 768
POOL = 256
"""The best rows, which are smoothed together. Their number is fixed, so no score depends on the limit."""

NOISE = 0.1
PULL = 0.8
SAME_KIND = 0.09
"""The preference at which images stop being the same kind of thing as the examples."""

_BATCH = 8192


def resemblance(snapshot: Snapshot, examples: Records, rows: Rows | None = None) -> Floats:
    """The membership of these rows, or of all, in "like these"."""
    fusion = snapshot.statistics.fusion
    vectors = fusion.vectors(examples)
    preference = Preference.fit(vectors, np.ones(len(examples), np.float32), fusion.facets, NOISE)
    if rows is None:
        rows = np.arange(len(snapshot.live))
    return membership(preferred(snapshot, preference, rows, PULL), SAME_KIND)


def preferred(snapshot: Snapshot, preference: Preference, rows: Rows, pull: float) -> Floats:
    """The preference for these rows, smoothed where they are among the collection's best."""
    shortlist = _shortlist(snapshot, preference.direction)
    pool = Ranking(shortlist, _applied(snapshot, preference, shortlist)).best(snapshot, POOL)
    drawn = smoothed(snapshot.gather("vectors", pool.rows), pool.scores, pull)
    values = _applied(snapshot, preference, rows)
    pooled = np.flatnonzero(np.isin(rows, pool.rows))
    order = np.argsort(pool.rows)
    values[pooled] = drawn[order[np.searchsorted(pool.rows, rows[pooled], sorter=order)]]
    return values


def _shortlist(snapshot: Snapshot, direction: Floats) -> Rows:
    live = np.flatnonzero(snapshot.live)
    return Ranking(live, (snapshot.columns["vectors"] @ direction)[live]).best(snapshot, SHORTLIST).rows


def _applied(snapshot: Snapshot, preference: Preference, rows: Rows) -> Floats:
    values = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _BATCH):
        batch = slice(start, start + _BATCH)
        values[batch] = preference.apply(snapshot.gather("vectors", rows[batch]))
    return values
