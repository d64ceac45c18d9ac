"""An LMDB environment with one writer thread, a format version and a memory of applied requests."""

import asyncio
import errno
import hashlib
import os
import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import lmdb
from google.protobuf.message import Message
from grpc import StatusCode

from lookalike import limits
from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError, StartupError, check_limit, unmet

T = TypeVar("T")
M = TypeVar("M", bound=Message)

FORMAT = 2
READABLE_FORMATS = (1, 2)
"""Format 2 only adds to format 1, so that needs no rewriting. It is marked, since an older release would hide
whatever is added."""

MAP_BYTES = 1 << 41  # address space, not disk; growing a map under live readers is unsafe
LEAST_MAP_BYTES = 1 << 30
STALLED_GROWTH_BYTES = 8 << 20
SWEEP_ENTRIES = 5000  # deleted in one transaction, so that other writes get their turn

_REQUESTS = "requests"


def number_key(number: int) -> bytes:
    return number.to_bytes(8, "big")


def _today() -> int:
    return int(time.time() // 86_400)


def ticket_of(request: Any) -> bytes | None:
    """What a retry of this write has in common with it. An id reused for other fields is another write."""
    if not request.request_id:
        return None
    check_limit(len(request.request_id.encode()), limits.REQUEST_ID_BYTES, "bytes in the request id")
    digest = hashlib.sha256(f"{calls.current.get().user!r}{request.DESCRIPTOR.name}".encode())
    digest.update(request.SerializeToString(deterministic=True))
    return digest.digest()


def storage_full(cause: Exception, effect: str) -> ServiceError:
    detail = cause.strerror if isinstance(cause, OSError) else cause  # without the server's paths
    message = f"The server's disk is full or failing, so {effect} ({detail}). Free some space."
    return ServiceError(StatusCode.RESOURCE_EXHAUSTED, "STORAGE_FULL", message)


class Transaction:
    def __init__(self, transaction: "lmdb.Transaction[bytes]", tables: dict[str, Any]) -> None:
        self._transaction = transaction
        self._tables = tables

    def get(self, table: str, key: bytes) -> bytes | None:
        return self._transaction.get(key, db=self._tables[table])

    def require(self, table: str, key: bytes) -> bytes:
        value = self.get(table, key)
        if value is None:
            raise LookupError(f"the store's table {table!r} lacks {key.hex()}")
        return value

    def load(self, table: str, key: bytes, kind: type[M]) -> M | None:
        value = self.get(table, key)
        return None if value is None else kind.FromString(value)

    def put(self, table: str, key: bytes, value: bytes | Message) -> None:
        packed = value if isinstance(value, bytes) else value.SerializeToString()
        self._transaction.put(key, packed, db=self._tables[table])

    def delete(self, table: str, key: bytes) -> None:
        self._transaction.delete(key, db=self._tables[table])

    def scan(self, table: str, prefix: bytes = b"", after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """The entries under a prefix, in order, with the prefix taken off their keys."""
        cursor = self._transaction.cursor(self._tables[table])
        if cursor.set_range(prefix + after + (b"\0" if after else b"")):
            for key, value in cursor:
                if not key.startswith(prefix):
                    return
                yield key[len(prefix) :], value

    def delete_under(self, table: str, prefix: bytes, at_most: int | None = None) -> int:
        keys = [key for key, _ in islice(self.scan(table, prefix), at_most)]
        for key in keys:
            self.delete(table, prefix + key)
        return len(keys)

    def recall(self, ticket: bytes | None) -> bytes | None:
        """The outcome of the write with this ticket, if it has been applied."""
        if ticket:
            for day in (_today(), _today() - 1):
                if (outcome := self.get(_REQUESTS, number_key(day) + ticket)) is not None:
                    return outcome
        return None

    def forget_old_requests(self) -> int:
        oldest = next(self.scan(_REQUESTS), None)
        if oldest is None or oldest[0] >= number_key(_today() - 1):
            return 0
        return self.delete_under(_REQUESTS, oldest[0][:8], SWEEP_ENTRIES)


class Store:
    def __init__(self, folder: Path, tables: Sequence[str]) -> None:
        _check_format(folder)
        self._environment = _open(folder, MAP_BYTES)
        self._tables = {name: self._environment.open_db(name.encode()) for name in (*tables, _REQUESTS)}
        # A write transaction must begin and end on one thread.
        self._writer = ThreadPoolExecutor(1, "store-writer")

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """For a few look-ups on the event loop. Longer reads belong in `read`."""
        with self._environment.begin() as transaction:
            yield Transaction(transaction, self._tables)

    async def read(self, work: Callable[[Transaction], T]) -> T:
        def run() -> T:
            with self.reading() as transaction:
                return work(transaction)

        return await asyncio.to_thread(run)

    async def back_up(self, read: Callable[[Transaction], Iterator[bytes]]) -> AsyncGenerator[bytes, None]:
        """Chunks from one snapshot. While it lasts no page is reused, so a reader that stalls loses it."""

        def snapshot() -> Generator[bytes, None, None]:
            with self.reading() as transaction:
                yield from read(transaction)

        async def end_once_inflated(size: int) -> None:
            while self._size() < size + max(STALLED_GROWTH_BYTES, size // 10):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            thread.submit(chunks.close)

        chunks = snapshot()
        # One thread, so that a cancelled call cannot end the transaction under a read.
        with ThreadPoolExecutor(1, "backup") as thread:
            try:
                while chunk := await asyncio.wrap_future(thread.submit(next, chunks, None)):
                    watch = asyncio.create_task(end_once_inflated(self._size()))
                    try:
                        yield chunk
                    finally:
                        is_ended = not watch.cancel()
                    if is_ended:
                        message = "The backup was ended, since it stalled while the store grew. Run it again."
                        raise unmet("BACKUP_STALLED", message)
            finally:
                thread.submit(chunks.close)

    def _size(self) -> int:
        return int(self._environment.info()["last_pgno"] * self._environment.stat()["psize"])

    async def write(self, work: Callable[[Transaction], T]) -> T:
        """Returns once the transaction is on disk. If `work` raises, nothing is written."""

        def run() -> T:
            with self._environment.begin(write=True) as transaction:
                return work(Transaction(transaction, self._tables))

        try:
            return await asyncio.get_running_loop().run_in_executor(self._writer, run)
        except lmdb.Error as error:
            # LMDB reports a short write, which a filling disk causes, as an I/O error.
            if not isinstance(error, lmdb.MapFullError) and not any(
                os.strerror(code) in str(error)
                for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
            ):
                raise
            raise storage_full(error, "nothing was changed") from error

    async def write_once(self, ticket: bytes | None, kind: type[M], work: Callable[[Transaction], M]) -> M:
        """A write that commits with its ticket, so that a retry gets the first outcome."""

        def run(transaction: Transaction) -> M:
            if (earlier := transaction.recall(ticket)) is not None:
                return kind.FromString(earlier)
            outcome = work(transaction)
            if ticket:
                transaction.put(_REQUESTS, number_key(_today()) + ticket, outcome)
            return outcome

        return await self.write(run)

    async def sweep(self, *chores: Callable[[Transaction], int]) -> None:
        """Repeats each chore, a transaction at a time, until it finds nothing to delete."""
        self._environment.reader_check()  # a killed reader would pin old pages for ever
        for chore in (*chores, Transaction.forget_old_requests):
            while await self.write(chore):
                pass

    def close(self) -> None:
        self._writer.shutdown()
        self._environment.close()


def _open(folder: Path, map_bytes: int) -> lmdb.Environment:
    """Some ARM kernels, and `ulimit -v`, allow little address space. A smaller map then limits the store."""
    try:
        return lmdb.open(
            str(folder), map_size=map_bytes, max_dbs=32, max_readers=512, readahead=False, mode=0o600
        )
    except lmdb.MemoryError:
        if map_bytes <= LEAST_MAP_BYTES:
            raise StartupError(f"There is no address space left to map the store in {folder}.") from None
        return _open(folder, map_bytes // 4)


def _check_format(folder: Path) -> None:
    """The version lies beside the store, so that a newer one is refused without being opened."""
    file = folder / "format"
    found = file.read_text(errors="replace").strip() if file.exists() else ""
    if found not in ("", *map(str, READABLE_FORMATS)):
        raise StartupError(
            f"The store in {folder} has format {found}, and this release reads up to format {FORMAT}. "
            "Nothing was changed. Upgrade lookalike."
        )
    if found != str(FORMAT):
        file.write_text(f"{FORMAT}\n")
