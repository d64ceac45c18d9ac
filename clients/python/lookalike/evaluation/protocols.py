"""The protocols for search by example. Each scores one stored image, given the ids that are right for it."""

import random
from collections.abc import Container, Iterable

from lookalike import Collection, Hit
from lookalike.evaluation.scratch import scratch_session

PAGE = 20
PAGES = 5
NOISE = 0.1


def precision(
    collection: Collection, query: str, relevant: Container[str], method: str = "adaptive"
) -> float:
    """P@20: the share of 20 results that are relevant."""
    return len(_among(collection.search(like=query, limit=PAGE, method=method), relevant)) / PAGE


def paper_rounds(
    collection: Collection, query: str, relevant: Container[str], method: str = "paper"
) -> list[float]:
    """The precision of pages 1 to 5, always out of 20, for a user who ticks every relevant image."""
    with scratch_session(collection, like=query, limit=PAGE, method=method) as session:
        pages = [_among(session.hits, relevant)]
        while len(pages) < PAGES:
            if not session.finished:  # a finished session keeps its last page
                session.feedback(pages[-1])
            pages.append(_among(session.hits, relevant))
    return [len(page) / PAGE for page in pages]


def found(
    collection: Collection, query: str, relevant: Container[str], noise: float = 0.0, seed: int = 0
) -> int:
    """Found@100: the relevant images on five `adaptive` pages. Each mark is wrong with chance `noise`."""
    chance = random.Random(f"{seed}:{query}")
    with scratch_session(collection, like=query, limit=PAGE, method="adaptive") as session:
        shown = set(_among(session.hits, relevant))
        while session.round < PAGES and not session.finished:
            ticked = [hit.id for hit in session.hits if (hit.id in relevant) != (chance.random() < noise)]
            shown.update(_among(session.feedback(ticked), relevant))
    return len(shown)


def _among(hits: Iterable[Hit], relevant: Container[str]) -> list[str]:
    return [hit.id for hit in hits if hit.id in relevant]
