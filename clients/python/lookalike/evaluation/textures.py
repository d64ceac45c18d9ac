"""The protocols for search by texture words, judged by ratings."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import correlation

from lookalike import Collection, Hit
from lookalike.evaluation.ratings import FEATURES, HIGHEST, LOWEST, Ratings

METHODS = ("paper", "adaptive")
HIGH_TERMS = dict(zip(FEATURES, ("coarse", "high contrast", "directional"), strict=True))

TABLE_III_DEPTHS = (5, 9, 15, 20, 25)
# The texture paper's queries as printed, with the end of each feature's scale that they ask for.
TABLE_III_QUERIES = {
    "Coarse, High contrast and Isotropic.": (HIGHEST, HIGHEST, LOWEST),
    "Fine, Low contrast and Directional": (LOWEST, LOWEST, HIGHEST),
    "Coarse, Low contrast and Directional": (HIGHEST, LOWEST, HIGHEST),
}


def agreement(collection: Collection, ratings: Ratings, method: str = "adaptive") -> dict[str, float | None]:
    """For each feature, how well the ranking for its high term follows the ratings."""
    correlations = {}
    for feature, term in HIGH_TERMS.items():
        hits = _rated_hits(collection, ratings, term, method)
        correlations[feature] = spearman(
            [hit.score for hit in hits], [ratings[hit.id][feature] for hit in hits]
        )
    return correlations


def table_iii(
    collection: Collection, ratings: Ratings, method: str = "adaptive"
) -> dict[str, dict[int, int]]:
    """For each query and depth, the number of results that no rating contradicts."""
    table = {}
    for query in TABLE_III_QUERIES:
        right = satisfying(ratings, query)
        hits = _rated_hits(collection, ratings, query, method)
        table[query] = {depth: sum(hit.id in right for hit in hits[:depth]) for depth in TABLE_III_DEPTHS}
    return table


def satisfying(ratings: Ratings, query: str) -> set[str]:
    """The images rated in the wanted half of every scale, its middle included."""
    wanted = dict(zip(FEATURES, TABLE_III_QUERIES[query], strict=True))
    half = (HIGHEST - LOWEST) / 2
    return {
        id for id, rated in ratings.items() if all(abs(rated[name] - wanted[name]) <= half for name in wanted)
    }


def spearman(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Rank correlation, with ties sharing their mean rank. None if either side never varies."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return correlation(_ranks(first), _ranks(second))


@dataclass(frozen=True)
class TextureReport:
    images: int
    rated: int
    agreement: dict[str, dict[str, float | None]]
    """By method and feature."""
    table_iii: dict[str, dict[str, dict[int, int]]]
    """By method, query and depth."""
    satisfying: dict[str, int]
    """How many images are right for each query."""


def evaluate_textures(collection: Collection, ratings: Ratings) -> TextureReport:
    return TextureReport(
        images=len(collection),
        rated=len(ratings),
        agreement={method: agreement(collection, ratings, method) for method in METHODS},
        table_iii={method: table_iii(collection, ratings, method) for method in METHODS},
        satisfying={query: len(satisfying(ratings, query)) for query in TABLE_III_QUERIES},
    )


def _rated_hits(collection: Collection, ratings: Ratings, words: str, method: str) -> list[Hit]:
    return [
        hit for hit in collection.search(words, method=method, limit=len(collection)) if hit.id in ratings
    ]


def _ranks(values: Sequence[float]) -> list[float]:
    ordered = sorted(values)
    return [(bisect_left(ordered, value) + bisect_right(ordered, value)) / 2 for value in values]
