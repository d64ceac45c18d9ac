"""One state of a collection, which never changes under the search that reads it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from lookalike.v1 import common_pb2, indexer_pb2
from lookalike_services.core.layout import Layout
from lookalike_services.core.models import layout_for
from lookalike_services.core.statistics import Statistics
from lookalike_services.retrieval.replica.lookup import Lookup, Mask, Rows, keys_of


@dataclass(frozen=True)
class Snapshot:
    position: indexer_pb2.Position
    model: str
    """The variant whose vectors the collection holds, or "none"."""
    statistics: Statistics
    columns: Mapping[str, NDArray[Any]]
    live: Mask
    """For each row, whether its image has been neither deleted nor replaced."""
    lookup: Lookup

    @property
    def layout(self) -> Layout:
        return layout_for(self.model)

    def rows_of(self, ids: Iterable[str]) -> Rows:
        """The row of each id, or -1 where the collection lacks it."""
        return self.lookup.find(keys_of(ids), self.columns["keys"], self.live)

    def gather(self, column: str, rows: Rows) -> NDArray[Any]:
        return self.columns[column][rows]

    def packed_images(self, rows: Rows) -> list[bytes]:
        text = self.columns["image_bytes"].data
        return [bytes(text[start:end]) for start, end in self.columns["image_spans"][rows].tolist()]

    def images(self, rows: Rows) -> list[common_pb2.Image]:
        return [common_pb2.Image.FromString(packed) for packed in self.packed_images(rows)]
