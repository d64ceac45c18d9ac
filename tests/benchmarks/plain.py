"""The peer for words: one vector for each picture, searched by the same model's embedding of a phrase."""

from functools import cache

import numpy as np

from lookalike.v1 import common_pb2, extractor_pb2, indexer_pb2
from lookalike_services.core.layout import Features
from lookalike_services.core.models import layout_for
from tests.benchmarks.indexed import stored_embeddings

LEADS = ("", "a photo of ")


class Plain:
    def __init__(self, client, collection):
        self.ids, self.vectors = stored_embeddings(client, collection)
        self.call = client._transport.call
        request = indexer_pb2.GetCollectionRequest(collection=collection.name)
        self.variant = self.call(request, indexer_pb2.GetCollectionResponse).collection.variant
        self.embed = cache(self._embed)

    def _embed(self, phrase):
        request = extractor_pb2.EmbedPhrasesRequest(model=self.variant, phrases=[phrase])
        return np.frombuffer(self.call(request, extractor_pb2.EmbedPhrasesResponse).vectors, "<f4")

    def embed_picture(self, file, box):
        layout = layout_for(self.variant)
        region = common_pb2.Region(**dict(zip(("left", "top", "right", "bottom"), box, strict=True)))
        picture = extractor_pb2.Picture(content=file.read_bytes(), region=region)
        request = extractor_pb2.DescribePicturesRequest(pictures=[picture], layout=layout.text)
        (description,) = self.call(request, extractor_pb2.DescribePicturesResponse).descriptions
        return layout.records([Features(layout, description.features)])["embedding"][0].astype(np.float32)

    def best(self, figure, *arguments):
        """A figure of a function from words to scores, with whichever lead to the words suits the peer."""
        scorers = (lambda words, lead=lead: self.vectors @ self.embed(lead + words) for lead in LEADS)
        return max(figure(scores, *arguments) for scores in scorers)
