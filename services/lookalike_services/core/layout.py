"""The table of feature blocks, which drives the wire bytes, the store and the columns."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]
"""Features of any number of images: a structured array with one field for each block."""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Block:
    """One named descriptor. Raise its version whenever the same picture would get other values."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    version: int = 1


@dataclass(frozen=True)
class Layout:
    """The blocks that describe one image, in their stored order."""

    blocks: tuple[Block, ...]

    @cached_property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype([(block.name, block.dtype, block.shape) for block in self.blocks], align=True)

    @cached_property
    def fingerprint(self) -> str:
        """Features are compared only when their fingerprints are equal."""
        table = ";".join(f"{b.name},{b.dtype},{b.shape},{b.version}" for b in self.blocks)
        return hashlib.blake2b(table.encode(), digest_size=6).hexdigest()

    def unpack(self, packed: bytes) -> Records:
        return np.frombuffer(packed, self.dtype)


DESCRIPTORS = Layout(
    (
        # The database revision paper
        Block("bitmaps", "<u8", (48,)),
        Block("moments", "<f4", (6,)),
        Block("cooccurrence", "<f4", (4,)),
        Block("edges", "u1", (64,)),
        Block("centre", "<u2", (64,)),
        # The fuzzy texture paper
        Block("coarseness", "<f4", (6,)),
        Block("contrast", "<f4", (25,)),
        Block("directionality", "<f4", (16,)),
        # The adaptive method
        Block("perceived", "<f4", (3,)),
        Block("appearance", "<f2", (14,)),
        Block("orientation", "<f2", (3,)),
        Block("palette", "u1", (160,)),
        Block("colour_covariance", "<f2", (120,)),
        Block("texture_covariance", "<f2", (190,)),
        # Copies
        Block("miniature", "u1", (32, 32)),
        Block("tints", "u1", (8, 8, 2)),
        Block("extent", "<u2", (2,)),
    )
)
