"""Gathers what a search takes from elsewhere: its examples' features, and its concepts' vectors."""

import numpy as np
from grpc import StatusCode

from lookalike.v1 import extractor_pb2
from lookalike.v1 import retrieval_pb2 as pb
from lookalike_services.core.models import DEFAULT_MODEL, NO_MODEL
from lookalike_services.retrieval import phrases
from lookalike_services.retrieval.language.tree import Concept
from lookalike_services.retrieval.language.vocabulary import TERMS, suggestions
from lookalike_services.retrieval.query import likes_in, phrases_in, words_of
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import (
    ServiceError,
    check_layout,
    invalid,
    quoted,
    unknown_image,
)
from lookalike_services.runtime.peers import Peers


async def resolve(search: pb.SearchRequest, snapshot: Snapshot, peers: Peers) -> pb.ResolvedQuery:
    words = words_of(search)
    wanted = phrases_in(words)
    if wanted and snapshot.model == NO_MODEL:
        raise _needs_a_model(wanted[0], search)
    uploads = [example for example in search.examples if example.HasField("content")]
    uploaded = iter(await _describe(uploads, snapshot, peers))
    features = [
        _stored(example.id, search, snapshot) if example.HasField("id") else next(uploaded)
        for example in search.examples
    ]
    features += [_stored(like.id, search, snapshot) for like in likes_in(words)]
    for example in uploads:
        example.content = b""
    return pb.ResolvedQuery(
        search=search,
        collection_identity=snapshot.position.identity,
        layout=snapshot.layout.fingerprint,
        examples=b"".join(features),
        concepts=await phrases.vectors(wanted, snapshot.model, peers),
    )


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
