"""A store in LMDB, with one writer thread. It compacts itself, so that deleted data leaves the disk."""

import asyncio
import errno
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import lmdb

from lookalike.protocol.tokens import write_secret
from lookalike_services.runtime.store import Store, storage_full
from lookalike_services.runtime.stores.environment import Change, Environment
from lookalike_services.runtime.transaction import Transaction

log = logging.getLogger(__name__)


STALLED_GROWTH_BYTES = 8 << 20
JOURNAL_BYTES = 256 << 20
COMPACTION_REST = 10  # times as long as the last one took


class EmbeddedStore(Store):
    def __init__(self, folder: Path, tables: Sequence[str]) -> None:
        super().__init__()
        self._folder = folder
        self._check_format(folder)
        self._environment = Environment(folder, tables)
        self._environment.drop_other_tables()
        self._environment.delete_drafts()
        # A write transaction must begin and end on one thread.
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._journal: _Journal | None = None
        self._rests_until = 0.0

    async def look[T](self, work: Callable[[Transaction], T]) -> T:
        return self._read(work)

    async def read[T](self, work: Callable[[Transaction], T]) -> T:
        return await asyncio.to_thread(self._read, work)

    def expect_long_read(self) -> None:
        threading.Thread(target=self._environment.read_ahead, daemon=True).start()

    async def write[T](self, work: Callable[[Transaction], T], scope: bytes = b"") -> T:
        def run() -> T:
            with self._environment.begin(write=True) as transaction:
                result = work(transaction)
            if self._journal:
                self._journal.extend(transaction.changes)
            return result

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

    def note(self, name: str) -> str:
        """It is a file beside the store, so that a newer format is refused without being opened."""
        file = self._folder / name
        return file.read_text(errors="replace") if file.exists() else ""

    def put_note(self, name: str, text: str) -> None:
        write_secret(self._folder / name, text)

    def close(self) -> None:
        self._writer.shutdown()
        self._environment.lmdb.close()

    def _reading(self) -> AbstractContextManager[Transaction]:
        return self._environment.begin()

    def _read[T](self, work: Callable[[Transaction], T]) -> T:
        with self._reading() as transaction:
            return work(transaction)

    async def _inflation(self) -> None:
        size = self._environment.size
        while self._environment.size < size + max(STALLED_GROWTH_BYTES, size // 10):  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def _tidy(self, is_last: bool) -> bool:
        self._environment.lmdb.reader_check()  # a killed reader would pin old pages for ever
        began = time.monotonic()
        if self._environment.is_compaction_due():
            if began < self._rests_until and not is_last:
                return True
            await self._compact()
            self._rests_until = time.monotonic() + COMPACTION_REST * (time.monotonic() - began)
        return False

    async def _compact(self) -> None:
        """Reads and writes go on. If it fails, nothing has changed, and the next sweep tries again."""
        old, journal = self._environment, _Journal()

        def switch(new: Environment) -> None:
            if journal.size <= JOURNAL_BYTES:
                new.replace(old, journal.changes)
                self._environment = new
                new.flush_folder()

        def finish() -> None:
            self._journal = None
            old.delete_drafts()

        try:
            if not old.has_room_for_copy():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            self._journal = journal
            await asyncio.wrap_future(self._writer.submit(switch, await asyncio.to_thread(old.compacted)))
        except (OSError, lmdb.Error) as error:
            log.warning("the store could not be compacted, so deleted data stays on its disk: %s", error)
        finally:
            await asyncio.shield(asyncio.wrap_future(self._writer.submit(finish)))


@dataclass
class _Journal:
    """What has been written since a compaction began. A flood of writes overflows it, and ends that."""

    changes: list[Change] = field(default_factory=list)
    size: int = 0

    def extend(self, changes: list[Change]) -> None:
        self.size += sum(len(key) + len(value or b"") for _, key, value in changes)
        if self.size <= JOURNAL_BYTES:
            self.changes += changes
