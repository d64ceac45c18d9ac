"""One append-only array in a memory-mapped file.

It keeps no file open unless it is large, since a server may have thousands of them.
"""

import ctypes
import errno
import mmap
import os
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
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

# Python's own mmap holds a file descriptor for each mapping, before 3.13.
_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.mmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64)
_libc.munmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t)
_libc.madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


class Column:
    """Rows never change once written, so a view stays true while others are appended."""

    def __init__(self, path: Path, like: NDArray[Any], count: int = 0, checksum: int = 0) -> None:
        """`like` is any array whose rows have the column's type and shape."""
        self.count = count
        self.checksum = checksum
        self._path = path
        self._row = np.dtype((like.dtype, like.shape[1:]))
        self._held: int | None = None  # for `gather`, which a search may call after the file is deleted
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        size = path.stat().st_size
        if size < count * self._row.itemsize:
            raise ValueError(f"{path.name} is shorter than its {count} rows")
        self._map(max(size // self._row.itemsize, 1))

    def view(self) -> NDArray[Any]:
        return self._rows[: self.count]

    def gather(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        """Wide rows of a large column are read, not mapped: touching one would map its neighbours too."""
        if self._held is None or self.count * self._row.itemsize < LARGE_BYTES:
            return self._rows.take(rows, axis=0)
        gathered = np.empty(len(rows), self._row)
        rows, size = np.array(rows, np.int64), self._row.itemsize
        _ask_disk(self._rows.ctypes.data, rows, size)
        if not _read_rows(self._held, rows, size, gathered.ctypes.data):
            raise OSError(errno.EIO, "a column of the replica cannot be read")
        return gathered

    def read(self, count: int) -> Iterator[memoryview]:
        """The first rows, piece by piece, in one sequential read that leaves them in the page cache."""
        size = count * self._row.itemsize
        buffer = memoryview(bytearray(min(size, _READ_BYTES)))
        with self._opened() as file:
            for offset in range(0, size, _READ_BYTES):
                yield buffer[: os.preadv(file, [buffer[: size - offset]], offset)]

    def verify(self, count: int, checksum: int) -> Iterator[None]:
        """Reads the first rows, a piece with each step, and raises if they are not what was written."""
        found = 0
        for piece in self.read(count):
            found = zlib.crc32(piece, found)
            yield
        if found != checksum:
            raise ValueError(f"{self._path.name} does not match its checksum")

    def release(self) -> None:
        """Gives back the pages that a pass over the whole column has mapped."""
        rows = self._rows
        _libc.madvise(rows.ctypes.data, rows.nbytes, mmap.MADV_DONTNEED)

    def append(self, rows: NDArray[Any]) -> None:
        if self.count + len(rows) > len(self._rows):
            self._map(2 * (self.count + len(rows)))
        # Written, not stored through the map: a full disk must be an error, not a crash.
        pending = np.ascontiguousarray(rows, self._row.base).reshape(-1).view(np.uint8).data
        offset, checksum = self.count * self._row.itemsize, zlib.crc32(pending, self.checksum)
        with self._opened() as file:
            while pending:
                written = os.pwrite(file, pending, offset)
                pending, offset = pending[written:], offset + written
        self.count, self.checksum = self.count + len(rows), checksum

    def flush(self) -> None:
        with self._opened() as file:
            os.fsync(file)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        with self._path.open("r+b", buffering=0) as file:
            yield file.fileno()

    def _map(self, capacity: int) -> None:
        """The spare capacity is a hole in the file, and takes no disk."""
        size = capacity * self._row.itemsize
        with self._opened() as file:
            os.ftruncate(file, size)
            self._rows = np.frombuffer(_mapped(file, size), self._row)
            if self._held is None and self._row.itemsize >= WIDE_ROW_BYTES and size >= LARGE_BYTES:
                self._held = os.dup(file)
                weakref.finalize(self, os.close, self._held)


def _mapped(file: int, size: int) -> memoryview:
    """It stays mapped for as long as any view of it lives."""
    address = _libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, file, 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    pages = (ctypes.c_ubyte * size).from_address(address)
    weakref.finalize(pages, _libc.munmap, address, size).atexit = False  # a thread may still be reading then
    return memoryview(pages).toreadonly()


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
