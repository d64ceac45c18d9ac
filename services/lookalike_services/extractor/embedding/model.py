"""What a file in `extractor/models` must say about its model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from numpy.typing import NDArray

from lookalike_services.core.layout import Floats
from lookalike_services.extractor.scaling import Pixels

if TYPE_CHECKING:
    from lookalike_services.extractor.embedding.graph import Graph

Item = TypeVar("Item")
Input = NDArray[Any]
Weights = Callable[[str], Floats]
Extras = Mapping[str, bytes]

INPUT = "input"


@dataclass(frozen=True)
class File:
    """One official file. A copy with another digest would give other vectors, and is refused."""

    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Tower(Generic[Item]):
    """The half of a model that embeds pictures, or the half that embeds phrases."""

    build: Callable[["Graph", Weights], str]
    """Writes the operators from the graph's input to the vector, and returns the vector."""
    reader: Callable[[Extras], Callable[[Item], Input]]
    """Given the content of the model's `extras`, makes what turns an item into the graph's input."""


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str
    weights: File
    """In the safetensors format."""
    extras: tuple[File, ...]
    dimensions: int
    pictures: Tower[Pixels]
    phrases: Tower[str]

    @property
    def files(self) -> tuple[File, ...]:
        return (*self.extras, self.weights)
