"""One append-only array in a memory-mapped file."""

import errno
import mmap
import os
import weakref
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from lookalike_services.core.kernel import kernel

WIDE_ROW_BYTES = 1024
LARGE_BYTES = 64 << 20
_READ_BYTES = 4 << 20

_pread: Any = types.ExternalFunction(
    "pread", types.ssize_t(types.intc, types.uintp, types.size_t, types.int64)
)
_madvise: Any = types.ExternalFunction("madvise", types.intc(types.uintp, types.size_t, types.intc))


class Column:
    """Rows never change once written, so a view stays true while others are appended."""

    def __init__(self, path: Path, like: NDArray[Any], count: int = 0, checksum: int = 0) -> None:
        """`like` is any array whose rows have the column's type and shape."""
        self.count = count
        self.checksum = checksum
        self._name = path.name
        self._row = np.dtype((like.dtype, like.shape[1:]))
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        weakref.finalize(self, os.close, self._file)
        size = os.fstat(self._file).st_size
        if size < count * self._row.itemsize:
            raise ValueError(f"{path.name} is shorter than its {count} rows")
        self._map(max(size // self._row.itemsize, 1))

    def view(self) -> NDArray[Any]:
        return self._rows[: self.count]

    def gather(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """Wide rows of a large column are read, not mapped: touching one would map its neighbours too."""
        if self._row.itemsize < WIDE_ROW_BYTES or self.count * self._row.itemsize < LARGE_BYTES:
            return self._rows.take(rows, axis=0)
        gathered = np.empty(len(rows), self._row)
        rows, size = np.array(rows, np.int64), self._row.itemsize
        _ask_disk(self._rows.ctypes.data, rows, size)
        if not _read_rows(self._file, rows, size, gathered.ctypes.data):
            raise OSError(errno.EIO, "a column of the replica cannot be read")
        return gathered

    def read(self, count: int) -> Iterator[memoryview]:
        """The first rows, piece by piece, in one sequential read that leaves them in the page cache."""
        size = count * self._row.itemsize
        buffer = memoryview(bytearray(min(size, _READ_BYTES)))
        for offset in range(0, size, _READ_BYTES):
            yield buffer[: os.preadv(self._file, [buffer[: size - offset]], offset)]

    def verify(self, count: int, checksum: int) -> Iterator[None]:
        """Reads the first rows, a piece with each step, and raises if they are not what was written."""
        found = 0
        for piece in self.read(count):
            found = zlib.crc32(piece, found)
            yield
        if found != checksum:
            raise ValueError(f"{self._name} does not match its checksum")

    def release(self) -> None:
        """Gives back the pages that a pass over the whole column has mapped."""
        self._mapping.madvise(mmap.MADV_DONTNEED)

    def append(self, rows: NDArray[Any]) -> None:
        if self.count + len(rows) > len(self._rows):
            self._map(2 * (self.count + len(rows)))
        # Written, not stored through the map: a full disk must be an error, not a crash.
        pending = np.ascontiguousarray(rows, self._row.base).reshape(-1).view(np.uint8).data
        offset, checksum = self.count * self._row.itemsize, zlib.crc32(pending, self.checksum)
        while pending:
            written = os.pwrite(self._file, pending, offset)
            pending, offset = pending[written:], offset + written
        self.count, self.checksum = self.count + len(rows), checksum

    def flush(self) -> None:
        os.fsync(self._file)

    def _map(self, capacity: int) -> None:
        """The spare capacity is a hole in the file, and takes no disk."""
        size = capacity * self._row.itemsize
        os.ftruncate(self._file, size)
        self._mapping = mmap.mmap(self._file, size, access=mmap.ACCESS_READ)
        self._rows = np.frombuffer(self._mapping, self._row)


@kernel
def _ask_disk(address: int, rows: NDArray[np.int64], size: int) -> None:
    """Rows that have left the page cache are then fetched from disk together, not one after another."""
    for row in rows:
        into_page = row * size % mmap.PAGESIZE
        _madvise(address + row * size - into_page, into_page + size, mmap.MADV_WILLNEED)


@kernel
def _read_rows(file: int, rows: NDArray[np.int64], size: int, address: int) -> bool:
    """One read for each run of consecutive rows, without the GIL."""
    start = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or rows[end] != rows[end - 1] + 1 or end - start == 4096:
            wanted = (end - start) * size
            if _pread(file, address + start * size, wanted, rows[start] * size) != wanted:
                return False
            start = end
    return True
