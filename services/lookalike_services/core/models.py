"""How a collection names the vectors that it holds, and the layout that follows from that name."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Self, cast, get_args

from lookalike_services.core import regions
from lookalike_services.core.layout import DESCRIPTORS, Block, Layout

NO_MODEL = "none"
DEFAULT_MODEL = "siglip2"

Precision = Literal["int8", "fp32"]


@dataclass(frozen=True)
class Variant:
    """A model at one precision, written as `siglip2:768:int8`. Two variants' vectors are never compared.

    The text says all that storing and ranking need, so only the extractor knows which models exist.
    """

    name: str
    dimensions: int
    precision: Precision

    @classmethod
    def parse(cls, text: str) -> Self:
        name, dimensions, precision = text.split(":")
        if precision not in get_args(Precision):
            raise ValueError(f"unknown precision {precision!r}")
        return cls(name, int(dimensions), cast("Precision", precision))

    def __str__(self) -> str:
        return f"{self.name}:{self.dimensions}:{self.precision}"


def name_of(model: str) -> str:
    """The name by which a person chooses the model: `siglip2` or `none`."""
    return model.partition(":")[0]


def is_named(model: str, choice: str) -> bool:
    """Whether a person's choice, which is a name or a variant, means this model."""
    return choice in (model, name_of(model))


@lru_cache(maxsize=64)
def layout_for(model: str) -> Layout:
    """The blocks of a collection whose model is `none` or a variant."""
    if model == NO_MODEL:
        return DESCRIPTORS
    embedding = Block("embedding", "<f2", (Variant.parse(model).dimensions,), model=model)
    return Layout.of((*DESCRIPTORS.blocks, embedding, Block("regions", "<u8", (regions.WIDTH,), model=model)))
