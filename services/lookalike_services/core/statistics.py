"""Everything that is fitted to a collection, as one value that replicas can share."""

import io
from dataclasses import dataclass, is_dataclass
from typing import Any, Self, cast, get_type_hints

import numpy as np

from lookalike_services.core.concepts import Concepts
from lookalike_services.core.fusion import Fusion
from lookalike_services.core.layout import Records
from lookalike_services.core.levels import Levels
from lookalike_services.core.paper_terms import PaperTerms
from lookalike_services.core.sketch import Sketch
from lookalike_services.core.terms import Terms

VERSION = 1
"""Raise it with any change to what is fitted. Stored statistics of another version are fitted again."""

_SKETCHED = 512  # enough for a mean and a deviation


@dataclass(frozen=True)
class Statistics:
    """Members are dataclasses that hold only arrays and other such dataclasses."""

    paper_terms: PaperTerms
    terms: Terms
    fusion: Fusion
    levels: Levels
    concepts: Concepts
    vector_sketch: Sketch
    subject_sketch: Sketch

    @classmethod
    def fit(cls, sample: Records) -> Self:
        """The same records in the same order give the same statistics."""
        fusion, concepts = Fusion.fit(sample), Concepts.fit(sample)
        few = sample[:_SKETCHED]
        sketches = Sketch.fit(fusion.vectors(few)), Sketch.fit(concepts.subjects(few))
        return cls(PaperTerms.fit(sample), Terms.fit(sample), fusion, Levels.fit(sample), concepts, *sketches)

    @property
    def sketches(self) -> dict[str, Sketch]:
        """By the column that each stands for."""
        return {"vectors": self.vector_sketch, "subjects": self.subject_sketch}

    def to_bytes(self) -> bytes:
        """The arrays one after another, in NumPy's own format."""
        packed = io.BytesIO()
        _write(self, packed)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cast("Self", _read(cls, io.BytesIO(data)))


def _write(value: Any, packed: io.BytesIO) -> None:
    if is_dataclass(value):
        for member in vars(value).values():
            _write(member, packed)
    else:
        np.save(packed, value, allow_pickle=False)


def _read(kind: Any, packed: io.BytesIO) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_read(member, packed) for member in get_type_hints(kind).values()))
    return np.load(packed, allow_pickle=False)
