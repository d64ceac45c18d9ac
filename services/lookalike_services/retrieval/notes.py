"""What a page of results must say of itself, so that it is not taken for more than it is."""

from collections.abc import Iterator

from lookalike.v1 import retrieval_pb2 as pb
from lookalike.v1.common_pb2 import Note
from lookalike_services.core.layout import lacks
from lookalike_services.retrieval.language.dates import date_note
from lookalike_services.retrieval.language.grammar import parse
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking.ranking import Ranking
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import quoted

MATCH = 0.5


def of_page(snapshot: Snapshot, query: Query, page: Ranking, are_memberships: bool) -> list[Note]:
    """`are_memberships` says whether a score of 0.5 on this page means a match."""
    notes = [*_of_words(query), *_of_features(snapshot, query)]
    if are_memberships and (message := _shortfall(query, page)):
        notes.insert(0, Note(reason="NOTHING_MATCHES", message=message))
    return notes


def with_staleness(page: pb.SearchResponse, stale: bool) -> pb.SearchResponse:
    if stale:
        page.stale = True
        message = (
            "Recent changes may be missing, because the indexer is down or the search index is catching up."
        )
        page.notes.add(reason="STALE", message=message)
    return page


def _shortfall(query: Query, page: Ranking) -> str:
    if len(page.scores):
        best = float(page.scores[0])
        return f"Nothing reaches {MATCH}, so these are only the nearest misses." if best < MATCH else ""
    if query.search.min_score:
        return f"Nothing reaches {query.search.min_score:g}. Lower min_score to see the nearest misses."
    return ""


def _of_words(query: Query) -> Iterator[Note]:
    if query.search.words.strip():
        yield from (
            Note(reason=reason, message=message) for reason, message in parse(query.search.words).notes
        )
    for concept, described in query.concepts.items():
        if described.unread:
            message = (
                f"The model reads only the start of a long phrase. It left out {quoted(described.unread)}."
            )
            yield Note(reason="PHRASE_CUT", message=message)
        if message := date_note(concept.phrase):
            yield Note(reason="DATE_IN_WORDS", message=message)


def _of_features(snapshot: Snapshot, query: Query) -> Iterator[Note]:
    lacking = dict(snapshot.lacking)
    if not query.concepts and not query.uploads:  # nothing else reads regions
        lacking.pop("regions", None)
    if lacking:
        effect = ", so small things in them are missed" if lacking.keys() == {"regions"} else ""
        message = (
            f"{max(lacking.values()):,} of the images lack {', '.join(lacking)}{effect}. "
            "Index them again to add what is missing."
        )
        yield Note(reason="FEATURES_MISSING", message=message)
    examples = (query.examples, *query.likes.values())
    if "subjects" in snapshot.columns and any(lacks(records, "embedding").any() for records in examples):
        message = (
            "An example was given before the model changed and is not stored, so only its colour and texture "
            "count. Ticks count in full."
        )
        yield Note(reason="EXAMPLE_OUTDATED", message=message)
