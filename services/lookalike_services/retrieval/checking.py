"""What a search must satisfy before any work is done for it."""

from lookalike import limits
from lookalike.v1 import retrieval_pb2 as pb
from lookalike_services.retrieval import filtering
from lookalike_services.retrieval.query import phrases_in, words_of
from lookalike_services.runtime.errors import (
    check_limit,
    invalid,
    quoted,
)

DEFAULT_LIMIT = 20


def check(search: pb.SearchRequest, may_be_empty: bool = False) -> None:
    """Refuses a bad request, and fills in its defaults."""
    words = words_of(search)
    if words is None and not search.examples and not may_be_empty:
        raise invalid(
            "The search is empty. Give words, text, a picture or the id of a stored image.", "BAD_QUERY"
        )
    check_limit(len(phrases_in(words)), limits.QUERY_CONCEPTS, "concepts in the query")
    check_limit(len(search.examples), limits.PICTURES_PER_REQUEST, "examples")
    for example in search.examples:
        _check_example(example)
    check_limit(len(search.exclude), limits.IDS_PER_REQUEST, "ids to exclude")
    if search.HasField("filter"):
        filtering.check(search.filter)
    if not search.HasField("limit"):
        search.limit = DEFAULT_LIMIT
    if search.limit < 1:
        raise invalid(f"The limit is {search.limit}. It must be at least 1.")
    if not 0 <= search.min_score <= 1:
        raise invalid(f"min_score is {search.min_score}. Scores run from 0 to 1.")
    if search.method not in pb.Method.values():
        raise invalid(f"There is no method number {search.method}.")
    search.method = search.method or pb.METHOD_ADAPTIVE


def _check_example(example: pb.Example) -> None:
    if example.WhichOneof("picture") is None:
        raise invalid("An example is empty. Give its content or its id.")
    if not example.HasField("region"):
        return
    if example.HasField("id"):
        raise invalid(
            f"The original of {quoted(example.id)} is not stored. Send the picture to search by a region."
        )
    region = example.region
    if not (0 <= region.left < region.right <= 1 and 0 <= region.top < region.bottom <= 1):
        raise invalid(
            "A region is left, top, right and bottom as fractions from 0 to 1, and must not be empty."
        )
