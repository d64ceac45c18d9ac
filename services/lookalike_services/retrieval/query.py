"""A search request, checked and resolved: its words parsed, and its examples turned into features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from grpc import StatusCode

from lookalike import limits
from lookalike.v1 import extractor_pb2
from lookalike.v1 import retrieval_pb2 as pb
from lookalike_services.core.layout import Floats, Records
from lookalike_services.core.models import DEFAULT_MODEL, NO_MODEL
from lookalike_services.retrieval import filtering, phrases
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.grammar import parse
from lookalike_services.retrieval.language.tree import And, Concept, Like, Node
from lookalike_services.retrieval.language.vocabulary import TERMS, suggestions
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import (
    ServiceError,
    check_layout,
    check_limit,
    invalid,
    quoted,
    unknown_image,
    unmet,
)
from lookalike_services.runtime.peers import Peers

DEFAULT_LIMIT = 20


@dataclass(frozen=True)
class Query:
    search: pb.SearchRequest
    words: Node | None
    """The parsed words, and the text as one more concept."""
    examples: Records
    likes: dict[Like, Records]
    """One record for each like(...) in the words."""
    concepts: dict[Concept, Floats]
    """The vector of each concept in the words."""
    exact: bool
    """Every row is to be scored exactly, with no first pass."""

    @classmethod
    def read(cls, resolved: pb.ResolvedQuery, snapshot: Snapshot, exact_up_to: int) -> Self:
        search = resolved.search
        if (resolved.collection_identity, resolved.layout) != (
            snapshot.position.identity,
            snapshot.layout.fingerprint,
        ):
            message = f"The collection {search.collection!r} was replaced or upgraded. Start a new session."
            raise unmet("COLLECTION_REPLACED", message)
        words = _words_of(search)
        records, count = snapshot.layout.unpack(resolved.examples), len(search.examples)
        likes = {like: records[row : row + 1] for row, like in enumerate(_likes_in(words), count)}
        concepts = {
            Concept(phrase): np.frombuffer(vector, "<f4") for phrase, vector in resolved.concepts.items()
        }
        return cls(
            search, words, records[:count], likes, concepts, search.exact or len(snapshot.live) <= exact_up_to
        )

    @property
    def understood(self) -> str:
        examples = [
            str(Like(example.id)) if example.HasField("id") else "like(a picture)"
            for example in self.search.examples
        ]
        if not examples:
            return str(self.words or "like the ticked images")
        resemblance = " OR ".join(examples)
        if self.words is None:
            return resemblance
        return f"{tree.bracketed(self.words)} AND {f'({resemblance})' if len(examples) > 1 else resemblance}"

    @cached_property
    def clauses(self) -> list[tree.Clause]:
        return tree.clauses(self.words)

    @property
    def example_ids(self) -> list[str]:
        return [example.id for example in self.search.examples if example.id] + [
            like.id for like in self.likes
        ]


def check(search: pb.SearchRequest, may_be_empty: bool = False) -> None:
    """Refuses a bad request before any work is done for it, and fills in its defaults."""
    words = _words_of(search)
    if words is None and not search.examples and not may_be_empty:
        raise invalid(
            "The search is empty. Give words, text, a picture or the id of a stored image.", "BAD_QUERY"
        )
    check_limit(len(_phrases_in(words)), limits.QUERY_CONCEPTS, "concepts in the query")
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


async def resolve(search: pb.SearchRequest, snapshot: Snapshot, peers: Peers) -> pb.ResolvedQuery:
    words = _words_of(search)
    wanted = _phrases_in(words)
    if wanted and snapshot.model == NO_MODEL:
        raise _needs_a_model(wanted[0], search)
    uploads = [example for example in search.examples if example.HasField("content")]
    uploaded = iter(await _describe(uploads, snapshot, peers))
    features = [
        _stored(example.id, search, snapshot) if example.HasField("id") else next(uploaded)
        for example in search.examples
    ]
    features += [_stored(like.id, search, snapshot) for like in _likes_in(words)]
    for example in uploads:
        example.content = b""
    return pb.ResolvedQuery(
        search=search,
        collection_identity=snapshot.position.identity,
        layout=snapshot.layout.fingerprint,
        examples=b"".join(features),
        concepts=await phrases.vectors(wanted, snapshot.model, peers),
    )


def _words_of(search: pb.SearchRequest) -> Node | None:
    check_limit(len(search.text), limits.QUERY_CHARACTERS, "characters in the text")
    words = parse(search.words) if search.words.strip() else None
    text = Concept.of(search.text)
    if not text.phrase:
        return words
    return tree.joined(And, (words, text)) if words else text


def _phrases_in(words: Node | None) -> list[str]:
    return [clause.phrase for clause in tree.clauses(words) if isinstance(clause, Concept)]


def _likes_in(words: Node | None) -> list[Like]:
    return [clause for clause in tree.clauses(words) if isinstance(clause, Like)]


def _stored(id: str, search: pb.SearchRequest, snapshot: Snapshot) -> bytes:
    rows = snapshot.rows_of([id])
    if np.any(rows < 0):
        raise unknown_image(id, search.collection)
    return snapshot.gather("features", rows).tobytes()


async def _describe(uploads: list[pb.Example], snapshot: Snapshot, peers: Peers) -> list[bytes]:
    if not uploads:
        return []
    pictures = [
        extractor_pb2.Picture(
            content=upload.content, region=upload.region if upload.HasField("region") else None
        )
        for upload in uploads
    ]
    request = extractor_pb2.DescribePicturesRequest(pictures=pictures, for_query=True, model=snapshot.model)
    response = await peers.call(request, extractor_pb2.DescribePicturesResponse)
    check_layout(response.layout, snapshot.layout.fingerprint, "extractor")
    for number, description in enumerate(response.descriptions, 1):
        if description.HasField("failure"):
            which = "the query picture" if len(uploads) == 1 else f"query picture {number}"
            failure = description.failure
            raise ServiceError(
                StatusCode.INVALID_ARGUMENT, failure.reason, f"Cannot search by {which}. {failure.message}"
            )
    return [description.features for description in response.descriptions]


def _needs_a_model(phrase: str, search: pb.SearchRequest) -> ServiceError:
    if phrase == Concept.of(search.text).phrase:
        problem = f"Cannot search for the text {quoted(phrase)}. Terms such as 'coarse red' go in words."
    elif close := suggestions(phrase):
        problem = f"{quoted(phrase)} is not a term. Did you mean {' or '.join(map(repr, close))}?"
    else:
        problem = f"{quoted(phrase)} is not a term. The terms are: {', '.join(TERMS)}."
    remedy = (
        f"Other concepts need a model, and the collection {search.collection!r} has none: "
        f'index the images into a new one with model="{DEFAULT_MODEL}" (--model {DEFAULT_MODEL}).'
    )
    return invalid(f"{problem} {remedy}", "BAD_QUERY")
