"""Dataclasses of arrays as bytes, for one service to hand to another."""

import io
from dataclasses import fields, is_dataclass
from typing import Any, Self, cast, get_type_hints

import numpy as np


class Packable:
    """For a dataclass that holds only arrays, floats and other such dataclasses."""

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
        for field in fields(value):
            _write(getattr(value, field.name), packed)
    else:
        np.save(packed, value, allow_pickle=False)


def _read(kind: Any, packed: io.BytesIO) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_read(member, packed) for member in get_type_hints(kind).values()))
    array = np.load(packed, allow_pickle=False)
    return float(array) if kind is float else array
