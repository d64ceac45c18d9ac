"""SigLIP base (Zhai et al., 2023), for pictures of 224 pixels in patches of 16."""

import string
from collections.abc import Callable

import numpy as np
from PIL import Image
from sentencepiece import SentencePieceProcessor

from lookalike_services.extractor.embedding.graph import Affine, Graph
from lookalike_services.extractor.embedding.model import INPUT, Extras, File, Input, Model, Tower, Weights
from lookalike_services.extractor.embedding.transformer import Transformer
from lookalike_services.extractor.scaling import Pixels

PATCH, GRID = 16, 14
PHRASE_TOKENS = 64
_END = 1  # the token that ends a phrase, and pads it
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _patches(pixels: Pixels) -> Input:
    square = np.asarray(Image.fromarray(pixels).resize((GRID * PATCH,) * 2, Image.Resampling.BICUBIC))
    patches = square.reshape(GRID, PATCH, GRID, PATCH, 3).transpose(0, 2, 4, 1, 3)
    return patches.reshape(1, GRID**2, -1).astype(np.float32) / 127.5 - 1


def _picture_tower(graph: Graph, weights: Weights) -> str:
    net = Transformer(graph, lambda name: weights(f"vision_model.{name}"), GRID**2)
    patch = net.weights("embeddings.patch_embedding.weight").reshape(net.width, -1).T
    places = net.weights("embeddings.position_embedding.weight")
    embed = Affine(patch, places + net.weights("embeddings.patch_embedding.bias"))
    x = net.encode(graph.exact(INPUT, net.writing(embed)), "encoder")

    # One learned probe attends to all patches.
    joined = (np.split(net.weights(f"head.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    query, *others = (Affine(weight.T, bias) for weight, bias in zip(*joined, strict=True))
    keys, values = (graph.linear(x, net.reading("post_layernorm", layer)) for layer in others)
    x = net.attend(net.weights("head.probe") @ query.weight + query.bias, keys, values)
    x = graph.exact(x, net.layer("head.attention.out_proj"))
    hidden = net.gelu(graph.exact(net.normalised(x, "head.layernorm"), net.layer("head.mlp.fc1")))
    return graph.op("Add", x, graph.exact(hidden, net.layer("head.mlp.fc2")))


def _tokeniser(extras: Extras) -> Callable[[str], Input]:
    pieces = SentencePieceProcessor(model_proto=extras["spiece.model"])

    def tokens(phrase: str) -> Input:
        ids = pieces.encode(" ".join(phrase.lower().translate(_NO_PUNCTUATION).split()))[: PHRASE_TOKENS - 1]
        return np.array([ids + [_END] * (PHRASE_TOKENS - len(ids))], np.int64)

    return tokens


def _phrase_tower(graph: Graph, weights: Weights) -> str:
    net = Transformer(graph, lambda name: weights(f"text_model.{name}"), PHRASE_TOKENS)
    words, places = (
        net.weights(f"embeddings.{kind}_embedding.weight") @ net.rotation for kind in ("token", "position")
    )
    x = net.encode(graph.op("Add", graph.op("Gather", words, INPUT), places), "encoder")
    last = graph.op("Gather", x, np.array([-1]), axis=1)
    return graph.exact(last, net.reading("final_layer_norm", net.layer("head")))


MODEL = Model(
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    weights=File(
        "model.safetensors", 812_672_320, "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"
    ),
    extras=(
        File("spiece.model", 798_330, "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec"),
    ),
    dimensions=768,
    pictures=Tower(_picture_tower, lambda _: _patches),
    phrases=Tower(_phrase_tower, _tokeniser),
)
