"""What the indexer and the session service keep their data in: ordered tables of bytes, with transactions.

`stores/` has the two that there are. All logic above them is written once, against `Transaction`.
"""

import asyncio
import hashlib
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any

from google.protobuf.message import Message
from grpc import StatusCode

from lookalike.protocol import limits
from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError, StartupError, check_limit, unmet
from lookalike_services.runtime.transaction import Transaction

FORMAT = 2
READABLE_FORMATS = (1, 2)
"""Format 2 only adds to format 1, so that needs no rewriting. It is marked, since an older release would hide
whatever is added."""


def idempotency_key_of(request: Any) -> bytes | None:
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


class Store(ABC):
    def __init__(self) -> None:
        self._sweeping = asyncio.Lock()

    @abstractmethod
    async def read[T](self, work: Callable[[Transaction], T]) -> T:
        """Runs `work` on a thread, with one snapshot that has every acknowledged write."""

    @abstractmethod
    async def look[T](self, work: Callable[[Transaction], T]) -> T:
        """The same for a few look-ups, which need no thread if the store answers at once."""

    @abstractmethod
    async def write[T](self, work: Callable[[Transaction], T], scope: bytes = b"") -> T:
        """Runs `work` once, as if alone, and returns when that is on disk. If it raises, nothing is written.

        A write with a `scope`, such as one user, promises to touch nothing that one with another scope does.
        """

    @abstractmethod
    def note(self, name: str) -> str:
        """A short text, perhaps empty, that is kept with the data for a server to read as it starts."""

    @abstractmethod
    def put_note(self, name: str, text: str) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _reading(self) -> AbstractContextManager[Transaction]: ...

    def expect_long_read(self) -> None:  # noqa: B027 (it is a hint)
        """Most of the store is about to be read."""

    async def write_once[M: Message](
        self,
        idempotency_key: bytes | None,
        kind: type[M],
        work: Callable[[Transaction], M],
        scope: bytes = b"",
    ) -> M:
        """A write that commits with its idempotency key, so that a retry gets the first outcome."""

        def run(transaction: Transaction) -> M:
            if (earlier := transaction.recall(idempotency_key)) is not None:
                return kind.FromString(earlier)
            outcome = work(transaction)
            if idempotency_key:
                transaction.remember(idempotency_key, outcome)
            return outcome

        return await self.write(run, scope)

    async def back_up(self, read: Callable[[Transaction], Iterator[bytes]]) -> AsyncGenerator[bytes]:
        """Chunks from one snapshot. While it lasts no space is reused, so a reader that stalls loses it."""

        def snapshot() -> Generator[bytes]:
            with self._reading() as transaction:
                yield from read(transaction)

        async def end_once_inflated() -> None:
            await self._inflation()
            thread.submit(chunks.close)

        chunks = snapshot()
        # One thread, so that a cancelled call cannot end the transaction under a read.
        with ThreadPoolExecutor(1, "backup") as thread:
            try:
                while chunk := await asyncio.wrap_future(thread.submit(next, chunks, None)):
                    watch = asyncio.create_task(end_once_inflated())
                    try:
                        yield chunk
                    finally:
                        is_ended = not watch.cancel()
                    if is_ended:
                        message = "The backup was ended, since it stalled while the store grew. Run it again."
                        raise unmet("BACKUP_STALLED", message)
            finally:
                thread.submit(chunks.close)

    async def sweep(self, *chores: Callable[[Transaction], int], is_last: bool = False) -> bool:
        """Repeats each chore, a transaction at a time, until it finds nothing to do.

        True if the store has put off work of its own, and so wants another sweep soon.
        """
        async with self._sweeping:
            for chore in (*chores, Transaction.forget_old_requests):
                while await self.write(chore):
                    pass
            return await self._tidy(is_last)

    async def _inflation(self) -> None:
        """Returns once a snapshot that is held from now on has cost too much space."""
        await asyncio.Event().wait()

    async def _tidy(self, is_last: bool) -> bool:
        """What the store itself has to do after a sweep. PostgreSQL vacuums by itself."""
        return False

    def _check_format(self, place: object) -> None:
        found = self.note("format").strip()
        if found not in ("", *map(str, READABLE_FORMATS)):
            raise StartupError(
                f"The store in {place} has format {found}, and this release reads up to format {FORMAT}. "
                "Nothing was changed. Upgrade lookalike."
            )
        if found != str(FORMAT):
            self.put_note("format", f"{FORMAT}\n")
