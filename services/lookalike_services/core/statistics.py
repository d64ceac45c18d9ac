"""Everything that is fitted to a collection, as one value that replicas can share."""

import io
from dataclasses import dataclass, fields
from typing import Self, get_type_hints

import numpy as np

from lookalike_services.core.fusion import Fusion
from lookalike_services.core.layout import Records
from lookalike_services.core.levels import Levels
from lookalike_services.core.paper_terms import PaperTerms
from lookalike_services.core.terms import Terms


@dataclass(frozen=True)
class Statistics:
    """Each member is a dataclass of arrays."""

    paper_terms: PaperTerms
    terms: Terms
    fusion: Fusion
    levels: Levels

    @classmethod
    def fit(cls, sample: Records) -> Self:
        """The same records in the same order give the same statistics."""
        return cls(PaperTerms.fit(sample), Terms.fit(sample), Fusion.fit(sample), Levels.fit(sample))

    def to_bytes(self) -> bytes:
        """The arrays one after another, in NumPy's own format."""
        packed = io.BytesIO()
        for member in vars(self).values():
            for array in vars(member).values():
                np.save(packed, array, allow_pickle=False)
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        packed = io.BytesIO(data)
        members = get_type_hints(cls).values()
        return cls(*(member(*(np.load(packed) for _ in fields(member))) for member in members))
