"""The adaptive method: words and examples as memberships, and learning from every mark."""

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.core.learning import Preference, membership
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.logic import MIN_MAX, PRODUCT
from lookalike_services.retrieval.language.tree import Clause, Node, Not, Term
from lookalike_services.retrieval.language.vocabulary import label
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.examples import SAME_KIND, Taste
from lookalike_services.retrieval.ranking.ranking import Marks, Ranking
from lookalike_services.retrieval.ranking.regions import EXAMPLE, Crop
from lookalike_services.retrieval.ranking.selection import Selection
from lookalike_services.retrieval.ranking.shortlist import estimate_all
from lookalike_services.retrieval.ranking.words import Memberships, memberships
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Part, Snapshot

NOISE = 0.6
PULL = 0.45
WANTED = 0.18
"""The preference at which a tick is as likely as not."""

TRUST_IN_WORDS = 0.8
"""The preference expected for an image that fits the words fully, until marks near it say otherwise."""

CUT_OUT, UNMATCHED = 0.4, 0.8
"""The weight of stored regions for an example that was cut out with `region`, and for an upload that no whole
picture resembles. Chosen on objects cropped from the Objects set, and on whole Corel-5k pictures."""

HOLDS, STRICTNESS = 0.6, 10
"""A condition that is this true costs nothing. Below it, the score falls with this power."""


def rank(snapshot: Snapshot, query: Query, marks: Marks) -> Ranking:
    """The best images that have not been shown."""
    scorer = Scorer(snapshot, query, marks)
    selection, search = Selection.of(snapshot, query, marks), query.search
    if not query.exact and (page := scorer.among_the_nearest(selection)):
        return page
    return selection.search(scorer.estimates, scorer.shortlist, scorer.score, search.limit, search.min_score)


class Scorer:
    """What a query and its marks make of any row. No score depends on which other rows are asked for."""

    def __init__(self, snapshot: Snapshot, query: Query, marks: Marks) -> None:
        self._snapshot, self._query, self._marks = snapshot, query, marks
        self._likes = {
            like: Taste.of_examples(snapshot, record, query.exact) for like, record in query.likes.items()
        }
        self._is_revised = bool(len(marks.relevant) or len(marks.irrelevant))
        self._trust, self._taste = 0.0, None
        self._crop_weight = (
            CUT_OUT if any(example.HasField("region") for example in query.search.examples) else 0.0
        )
        if not self._is_revised and len(query.examples):
            self._taste = Taste.of_examples(snapshot, query.examples, query.exact)
            self._crop_weight = max(self._crop_weight, UNMATCHED * self._taste.novelty)
        self._crop = Crop.of(snapshot, query) if self._crop_weight else None
        if self._is_revised:
            self._trust, preference = self._learn()
            self._taste = Taste(snapshot, preference, PULL, query.exact)

    @property
    def _is_taste_alone(self) -> bool:
        return self._query.words is None and self._crop is None

    @property
    def shortlist(self) -> int:
        """How many of the best rows by their estimates hold the best page. Some estimates are rougher."""
        if self._taste is None:
            return 1024 if self._query.likes else 256
        return 256 if self._is_taste_alone and len(self._taste.preference.centres) == 1 else 1024

    def among_the_nearest(self, selection: Selection) -> Ranking | None:
        """For one example alone, the page from the rows already scored for smoothing, if they are plenty."""
        search = self._query.search
        if (
            self._taste is None
            or not self._is_taste_alone
            or len(self._taste.preference.centres) > 1
            or search.group_by
        ):
            return None
        rows = self._taste.rows[selection.mask[self._taste.rows]]
        return (
            selection.best(self.score(rows), search.limit, search.min_score)
            if len(rows) >= 4 * search.limit + 100
            else None
        )

    def estimates(self) -> Floats:
        if self._taste and self._is_taste_alone:
            return self._taste.leanings
        return estimate_all(self._snapshot, lambda block: self._scores(block)[0])

    def score(self, rows: Rows) -> Ranking:
        scores, explanation = self._scores(rows)
        if not (self._is_revised and self._taste):
            return Ranking(rows, scores, explanation)
        # A marked image stays on its own side of 0.5, and how far shows whether the other marks agree.
        ticked = np.isin(rows, self._marks.relevant, kind="sort")
        marked = ticked | np.isin(rows, self._marks.irrelevant, kind="sort")
        scores = np.where(marked, (scores + ticked) / 2, scores)
        return Ranking(rows, scores, explanation, self._taste.preference.shares)

    def _by_regions(self, part: Part) -> Floats | float:
        return self._crop_weight * self._crop.resemblance(part) if self._crop else 0.0

    def _memberships(self, part: Part) -> Memberships:
        return memberships(
            self._snapshot, self._query, part, "terms", lambda like: self._likes[like].resemblance(part)
        )

    def _scores(self, part: Part) -> tuple[Floats, dict[str, Floats]]:
        words, memberships = self._query.words, self._memberships(part)
        explanation = {label(clause): values for clause, values in memberships.items()}
        fits = PRODUCT.evaluate(words, memberships) if words else np.empty(0, np.float32)
        if self._taste is None:
            return fits, explanation
        preferences = self._taste.values(part) + self._by_regions(part)
        if not self._is_revised:
            likeness = explanation[EXAMPLE] = membership(preferences, SAME_KIND)
            return PRODUCT.all_of((fits, likeness)) if words else likeness, explanation
        learned = explanation["your marks"] = membership(
            preferences + (self._trust * fits if words else 0), WANTED
        )
        return learned * _allowed(words, memberships) if words else learned, explanation

    def _learn(self) -> tuple[float, Preference]:
        """The weight of the words, and what the marks add to them. The query's examples count as ticked."""
        query, fusion = self._query, self._snapshot.statistics.fusion
        marked = np.concatenate((self._marks.relevant, self._marks.irrelevant))
        ticked = np.arange(len(marked)) < len(self._marks.relevant)
        trust, targets = 0.0, ticked.astype(np.float32)
        if query.words:
            fits = PRODUCT.evaluate(query.words, self._memberships(marked))
            # Words that the ticked images do not fit were a poor description, and count for less.
            trust = TRUST_IN_WORDS * float((1 + fits[ticked].sum()) / (1 + ticked.sum()))
            targets -= trust * fits
        targets -= self._by_regions(marked)
        vectors = np.vstack((fusion.vectors(query.examples), self._snapshot.gather("vectors", marked)))
        targets = np.concatenate((np.ones(len(query.examples), np.float32), targets))
        return trust, Preference.fit(vectors, targets, fusion.facets, NOISE)


def _allowed(node: Node, memberships: Memberships) -> Floats:
    """1 where the conditions hold: the terms, and whatever is ruled out. No mark overrides those.

    A concept that is asked for counts as true here, since ticks show better than a phrase what was meant.
    """
    conditions = {
        clause: np.ones_like(values)
        if not isinstance(clause, Term) and _is_asked_for(clause, node)
        else values
        for clause, values in memberships.items()
    }
    return np.asarray(np.minimum(MIN_MAX.evaluate(node, conditions) / HOLDS, 1) ** STRICTNESS)


def _is_asked_for(clause: Clause, node: Node, negated: bool = False) -> bool:
    """Whether the clause is nowhere ruled out."""
    if node == clause:
        return not negated
    return all(
        _is_asked_for(clause, child, negated != isinstance(node, Not)) for child in tree.children(node)
    )
