"""The vectors of concepts. The extractor describes a phrase once, and this process remembers it."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from lookalike.v1 import extractor_pb2
from lookalike_services.core.evidence import ConceptVectors
from lookalike_services.runtime.peers import Peers

MOST_REMEMBERED = 2048


class Described(NamedTuple):
    vectors: ConceptVectors
    unread: str
    """The end of a phrase that is too long for the model."""


_remembered: OrderedDict[tuple[str, str], Described] = OrderedDict()


async def describe(phrases: Sequence[str], model: str, peers: Peers) -> dict[str, Described]:
    found = {phrase: _remembered[model, phrase] for phrase in phrases if (model, phrase) in _remembered}
    if new := [phrase for phrase in phrases if phrase not in found]:
        request = extractor_pb2.DescribeConceptsRequest(model=model, phrases=new)
        response = await peers.call(request, extractor_pb2.DescribeConceptsResponse)
        for phrase, concept in zip(new, response.concepts, strict=True):
            found[phrase] = Described(ConceptVectors.from_bytes(concept.packed), concept.unread)
    for phrase, described in found.items():
        _remembered[model, phrase] = described
        _remembered.move_to_end((model, phrase))
    while len(_remembered) > MOST_REMEMBERED:
        _remembered.popitem(last=False)
    return found
