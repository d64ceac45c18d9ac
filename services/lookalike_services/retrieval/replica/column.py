"""One append-only array in a memory-mapped file."""

import mmap
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Column:
    """Rows never change once written, so a view stays true while others are appended."""

    def __init__(self, path: Path, like: NDArray[Any], count: int = 0) -> None:
        """`like` is any array whose rows have the column's type and shape."""
        self.count = count
        self._row = np.dtype((like.dtype, like.shape[1:]))
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        weakref.finalize(self, os.close, self._file)
        size = os.fstat(self._file).st_size
        if size < count * self._row.itemsize:
            raise ValueError(f"{path.name} is shorter than its {count} rows")
        self._map(max(size // self._row.itemsize, 1))

    def view(self) -> NDArray[Any]:
        return self._rows[: self.count]

    def append(self, rows: NDArray[Any]) -> None:
        if self.count + len(rows) > len(self._rows):
            self._map(2 * (self.count + len(rows)))
        # Written, not stored through the map: a full disk must be an error, not a crash.
        pending = np.ascontiguousarray(rows, self._row.base).reshape(-1).view(np.uint8).data
        offset = self.count * self._row.itemsize
        while pending:
            written = os.pwrite(self._file, pending, offset)
            pending, offset = pending[written:], offset + written
        self.count += len(rows)

    def flush(self) -> None:
        os.fsync(self._file)

    def _map(self, capacity: int) -> None:
        """The spare capacity is a hole in the file, and takes no disk."""
        size = capacity * self._row.itemsize
        os.ftruncate(self._file, size)
        self._rows = np.frombuffer(mmap.mmap(self._file, size, access=mmap.ACCESS_READ), self._row)
