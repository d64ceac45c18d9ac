"""One loaded tower of a model."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Generic

import numpy as np
import onnxruntime

from lookalike_services.core.layout import Floats
from lookalike_services.extractor.embedding.graph import Affine, Graph
from lookalike_services.extractor.embedding.model import INPUT, Input, Item, Model, Tower

CPU = "CPUExecutionProvider"
LEAST_AGREEMENT = 0.98


class ProviderError(Exception):
    """An execution provider is missing, or does not start."""


class Inexact(Exception):
    """This hardware computes other vectors than fp32 does."""


def check_providers(wanted: Sequence[str], started: Sequence[str] = ()) -> None:
    """ONNX Runtime would only warn, and run on the processor instead."""
    present = started or onnxruntime.get_available_providers()
    if missing := [provider for provider in wanted if provider not in present]:
        raise ProviderError(f"ONNX Runtime cannot use {', '.join(missing)}, only {', '.join(present)}")


@cache
def _sums_overflow() -> bool:
    """Whether int8 products are added up in 16 bits here, as on x86 without VNNI."""
    graph, ones = Graph("int8"), np.ones((1, 16, 64), np.float32)
    weight = np.ones((64, 64), np.float32)
    weight[1::2, 0] = 0  # products come in pairs, so this column alone cannot overflow
    product = graph.linear(INPUT, Affine(weight, np.zeros(64, np.float32)))
    session = onnxruntime.InferenceSession(graph.finish(ones, product), providers=[CPU])
    half, whole = session.run(None, {INPUT: ones})[0][:2]
    return not np.isclose(2 * half, whole)


class Runner:
    """Runs a graph on the caller's thread. Many callers at once use the cores better than a shared run."""

    def __init__(self, graph: Path | bytes, providers: Sequence[str]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        if _sums_overflow():  # the cure halves the speed, even on processors that do not need it
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
        check_providers(providers, self._session.get_providers())

    def __call__(self, values: Input) -> Floats:
        vector: Floats = self._session.run(None, {INPUT: values})[0]
        return vector


class Encoder(Generic[Item]):
    """Turns one item into its unit vector. It loads only where it reproduces fp32's vectors."""

    def __init__(self, model: Model, tower: Tower[Item], stem: Path, providers: Sequence[str]) -> None:
        self._read = tower.reader(
            {file.name: stem.with_name(file.name).read_bytes() for file in model.extras}
        )
        self._run = Runner(stem.with_suffix(".onnx"), providers)
        with np.load(stem.with_suffix(".npz")) as probes:
            agreement = np.vecdot(list(map(self._run, probes["inputs"])), probes["vectors"]).min()
        if not agreement >= LEAST_AGREEMENT:
            raise Inexact(f"its cosine to fp32 is {agreement:.3f} here, and must reach {LEAST_AGREEMENT}")

    def __call__(self, item: Item) -> Floats:
        return self._run(self._read(item))
