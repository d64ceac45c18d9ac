"""The groups of copies in a collection."""

import numpy as np

from lookalike.v1.common_pb2 import Image, Value
from lookalike_services.core import copies
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot


def groups(snapshot: Snapshot) -> list[Rows]:
    """The live rows of each group of two or more, largest group first."""
    keys = snapshot.columns["keys"]
    rows = np.flatnonzero(snapshot.having(*copies.BLOCKS))
    rows = rows[np.argsort(keys[rows])]  # so that replicas agree, however their rows came to be ordered
    originals = copies.originals(snapshot.columns["signatures"], snapshot.columns["features"], rows)
    snapshot.files["features"].release()
    sizes = np.bincount(originals)[originals]
    rows, originals, sizes = (values[sizes > 1] for values in (rows, originals, sizes))
    order = np.lexsort((keys[originals], -sizes))
    return np.split(rows[order], np.flatnonzero(np.diff(originals[order], prepend=-1)))[1:]


def largest_first(images: list[Image]) -> list[Image]:
    """By pixels and then by bytes, so that the first is the one to keep."""

    def rank(image: Image) -> tuple[int, int, str]:
        width, height, size = (
            image.metadata.get(name, Value()).integer for name in ("width", "height", "bytes")
        )
        return -width * height, -size, image.id

    return sorted(images, key=rank)
