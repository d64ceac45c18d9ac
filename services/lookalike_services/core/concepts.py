"""Memberships of images in phrases."""

from dataclasses import dataclass
from typing import Self

from lookalike_services.core.layout import Floats, Records


@dataclass(frozen=True)
class Concepts:
    @classmethod
    def fit(cls, sample: Records) -> Self:
        return cls()

    def columns(self, records: Records) -> dict[str, Floats]:
        return {}
