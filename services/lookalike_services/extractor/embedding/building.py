"""Turns a model's official files into the files that run it."""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from skimage import data

from lookalike_services.core.models import Precision
from lookalike_services.extractor.embedding.encoder import CPU, Runner
from lookalike_services.extractor.embedding.graph import Graph
from lookalike_services.extractor.embedding.model import File, Input, Model, Tower, Weights


def build(model: Model, precision: Precision, paths: Mapping[File, Path]) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. Beside a tower's graph go some inputs, with fp32's vectors for them."""
    extras = {file.name: paths[file].read_bytes() for file in model.extras}
    yield from extras.items()
    towers: dict[str, tuple[Tower[Any], Sequence[Any]]] = {
        "pictures": (model.pictures, [data.astronaut(), data.coffee()]),
        "phrases": (model.phrases, ["a photo of a red bus", "waves on a rocky shore at dusk"]),
    }
    with safe_open(paths[model.weights], "np") as weights:
        for name, (tower, probes) in towers.items():
            inputs = list(map(tower.reader(extras), probes))
            exact = write_graph(tower, "fp32", weights.get_tensor, inputs[0])
            yield f"{name}.npz", _references(exact, inputs)
            if precision == "fp32":
                yield f"{name}.onnx", exact
            else:
                del exact
                yield f"{name}.onnx", write_graph(tower, precision, weights.get_tensor, inputs[0])


def write_graph(tower: Tower[Any], precision: Precision, weights: Weights, example: Input) -> bytes:
    graph = Graph(precision)
    return graph.finish(example, tower.build(graph, weights))


def _references(graph: bytes, inputs: list[Input]) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, inputs=inputs, vectors=list(map(Runner(graph, [CPU]), inputs)))
    return packed.getvalue()
