"""Metadata as columns with one row for each value, so that a filter is a scan."""

import datetime
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike.metadata import unpack_value
from lookalike.v1 import common_pb2

Scalar = str | int | float | bool

PLAIN, NUMBER, DATE, ANCESTOR = range(4)
"""What a fact is. A `folder` also has a fact for each folder that it lies under, itself included."""

_FACT = np.dtype([("rows", "i4"), ("fields", "i8"), ("kinds", "u1"), ("tokens", "i8"), ("numbers", "f8")])
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def token(value: Scalar) -> int:
    """Equal for equal values: 2 and 2.0, but not "2" or True."""
    return digest(repr(int(value) if isinstance(value, float) and value.is_integer() else value))


def folder_token(folder: str | PurePosixPath) -> int:
    return digest(str(PurePosixPath(folder)))


def moment(text: str) -> float | None:
    """Seconds since 1970, if the text is an ISO 8601 date or time."""
    try:
        time = datetime.datetime.fromisoformat(text) if _DATE.fullmatch(text) else None
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or datetime.UTC).timestamp() if time else None


def columns(images: Sequence[bytes], first_row: int) -> dict[str, NDArray[Any]]:
    facts = np.array(
        [
            (row, *fact)
            for row, packed in enumerate(images, first_row)
            for field, value in common_pb2.Image.FromString(packed).metadata.items()
            for fact in _facts(field, value.SerializeToString())
        ],
        _FACT,
    )
    return {f"fact_{name}": facts[name] for name in _FACT.names or ()}


@lru_cache(maxsize=4096)  # most values repeat from image to image
def _facts(field: str, packed: bytes) -> list[tuple[int, int, int, float]]:
    value, name = unpack_value(common_pb2.Value.FromString(packed)), digest(field)
    return [
        (name, *fact)
        for item in (value if isinstance(value, list) else [value])
        for fact in _describe(field, item)
    ]


def _describe(field: str, value: Scalar) -> Iterator[tuple[int, int, float]]:
    if isinstance(value, str):
        seconds = moment(value)
        yield (PLAIN, token(value), math.nan) if seconds is None else (DATE, token(value), seconds)
        if field == "folder":
            path = PurePosixPath(value)
            yield from ((ANCESTOR, folder_token(folder), math.nan) for folder in (path, *path.parents))
    else:
        yield (PLAIN, token(value), math.nan) if isinstance(value, bool) else (NUMBER, token(value), value)
