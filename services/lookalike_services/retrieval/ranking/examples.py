"""How much images resemble examples, or whatever else a preference was learned from."""

from collections.abc import Callable

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.core.learning import Preference, membership
from lookalike_services.core.neighbours import smoothed
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.ranking.shortlist import estimate_all, top_rows
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Part, Snapshot

CANDIDATES = 768
POOL = 256
"""The best rows, which are smoothed together. Their number is fixed, so no score depends on the limit."""

MARGIN = 1.25
"""How many more rows are taken by estimates, which are slightly off, than are wanted."""

NOISE = 0.1
PULL = 0.8
SAME_KIND = 0.09
"""The preference at which images stop being the same kind of thing as the examples."""

SEVERAL = 6


class Taste:
    """A preference over one collection, smoothed among the rows that it likes best."""

    def __init__(self, snapshot: Snapshot, preference: Preference, pull: float, exact: bool) -> None:
        self._snapshot = snapshot
        self.preference = preference
        direction = preference.direction
        self.leanings = self._leanings(direction, exact)
        """For every row, its dot product with the preference's direction. The best rows lean most."""

        wanted = POOL if len(preference.centres) == 1 else CANDIDATES  # one centre ranks as its direction
        self.rows = top_rows(
            snapshot, self.leanings, snapshot.live, wanted if exact else int(MARGIN * wanted)
        )
        """Those that lean most. Their values are known."""
        vectors = snapshot.gather("vectors", self.rows)
        self._values = preference.apply(vectors)
        leanings = vectors @ direction
        self._curve = _curve(leanings, self._values)
        nearest = self.rows[np.argsort(-leanings, kind="stable")[:wanted]]
        best = Ranking(nearest, self._values[np.searchsorted(self.rows, nearest)]).best(snapshot, POOL)
        pool = np.searchsorted(self.rows, best.rows)
        self._values[pool] = smoothed(vectors[pool], best.scores, pull)

    @classmethod
    def of_examples(cls, snapshot: Snapshot, examples: Records, exact: bool) -> "Taste":
        fusion = snapshot.statistics.fusion
        targets = np.ones(len(examples), np.float32)
        return cls(
            snapshot, Preference.fit(fusion.vectors(examples), targets, fusion.facets, NOISE), PULL, exact
        )

    @property
    def novelty(self) -> float:
        """0 if several pictures are of the examples' kind, up to 1 if next to none resembles them."""
        several = np.sort(self._values)[-SEVERAL:]
        return float(np.clip(1 - several[0] / SAME_KIND, 0, 1)) if len(several) else 0.0

    def values(self, part: Part) -> Floats:
        if isinstance(part, slice):
            return self._curve(self.leanings[part])
        known = np.isin(part, self.rows, kind="sort")
        values = np.empty(len(part), np.float32)
        values[known] = self._values[np.searchsorted(self.rows, part[known])]
        if not known.all():
            values[~known] = self._snapshot.apply(self.preference.apply, "vectors", part[~known])
        return values

    def resemblance(self, part: Part) -> Floats:
        """The membership in "like these examples"."""
        return membership(self.values(part), SAME_KIND)

    def _leanings(self, direction: Floats, exact: bool) -> Floats:
        snapshot = self._snapshot
        if exact:
            every: Rows = np.arange(len(snapshot.live))
            return np.asarray(snapshot.products("vectors", direction[None], every)[0])
        return estimate_all(snapshot, lambda block: snapshot.products("vectors", direction[None], block)[0])


def _curve(leanings: Floats, values: Floats) -> Callable[[Floats], Floats]:
    """A rising curve from any row's leaning to its likely preference, through the mean of these rows."""
    count = max(len(values), 1)
    leaning, value = max(float(leanings.sum()) / count, 1e-6), float(values.sum()) / count
    bend = max(value - Preference.SLOPE * leaning, 0) / leaning**2
    return lambda each: np.asarray(each * (Preference.SLOPE + bend * np.maximum(each, 0)), np.float32)
