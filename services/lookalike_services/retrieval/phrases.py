"""The vectors of concepts. The extractor embeds a phrase once, and this process remembers it."""

from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lookalike.v1 import extractor_pb2
from lookalike_services.core.layout import Floats
from lookalike_services.core.models import name_of
from lookalike_services.core.reference import BANK, Reference, captions
from lookalike_services.runtime.peers import Peers

MOST_REMEMBERED = 4096

BANKS = Path(__file__).with_name("banks")
"""The reference bank as each model embeds it. A model with no file here costs a first search seconds."""

_references: dict[str, Reference] = {}
_remembered: OrderedDict[tuple[str, str], bytes] = OrderedDict()


async def vectors(phrases: Sequence[str], model: str, peers: Peers) -> dict[str, bytes]:
    """The vector of each phrase, as little-endian float32."""
    found = {phrase: _remembered[model, phrase] for phrase in phrases if (model, phrase) in _remembered}
    if new := [phrase for phrase in phrases if phrase not in found]:
        embedded = await _embed([caption for phrase in new for caption in captions(phrase)], model, peers)
        reference = await _reference(model, peers)
        for phrase, its_captions in zip(new, np.split(embedded, len(new)), strict=True):
            found[phrase] = reference.concept(its_captions).astype("<f4").tobytes()
    for phrase, vector in found.items():
        _remembered[model, phrase] = vector
        _remembered.move_to_end((model, phrase))
    while len(_remembered) > MOST_REMEMBERED:
        _remembered.popitem(last=False)
    return found


async def _reference(model: str, peers: Peers) -> Reference:
    if model not in _references:
        file = BANKS / f"{name_of(model)}.npy"
        bank = np.load(file).astype(np.float32) if file.exists() else await _embed(BANK, model, peers)
        _references[model] = Reference.fit(bank)
    return _references[model]


async def _embed(texts: Sequence[str], model: str, peers: Peers) -> Floats:
    request = extractor_pb2.EmbedPhrasesRequest(model=model, phrases=texts)
    response = await peers.call(request, extractor_pb2.EmbedPhrasesResponse)
    return np.frombuffer(response.vectors, "<f4").reshape(len(texts), -1)
