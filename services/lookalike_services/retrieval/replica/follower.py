"""Keeps the replica of one collection in step with the indexer."""

import asyncio
import logging
import shutil
import threading
from pathlib import Path

from grpc import StatusCode

from lookalike.v1.indexer_pb2 import ReadFeedRequest, ReadFeedResponse
from lookalike_services.core.models import layout_for
from lookalike_services.retrieval.replica.generation import Fit, Generation, Position
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError, check_layout
from lookalike_services.runtime.peers import Peers

log = logging.getLogger(__name__)

REWRITE_AT_ONCE = 10_000
"""A replica of up to this many images is rewritten before the next search, a larger one behind them."""
INDEXER_SECONDS = 60.0


class Follower:
    def __init__(self, name: str, folder: Path, peers: Peers) -> None:
        self._name = name
        self._folder = folder
        self._peers = peers
        self._generation: Generation | None = None
        self._fit = Fit("", b"")  # the newest that the feed has sent
        self._changing = asyncio.Lock()
        self._rewriting: asyncio.Task[None] | None = None
        self._opened = False

    @property
    def size(self) -> int:
        return self._generation.size if self._generation else 0

    async def snapshot(self) -> tuple[Snapshot, bool]:
        """A state with every write acknowledged so far; or, if the indexer is down, the last one and True."""
        if not self._opened:
            await asyncio.shield(calls.detach(self._open()))
        try:
            generation, request = self._generation, self._request()
            page = await self._read(request)
            if generation is None or generation is not self._generation or _is_news(page, request):
                generation = await asyncio.shield(calls.detach(self._catch_up(request, page)))
            return generation.snapshot, False
        except ServiceError as error:
            last = self._generation
            is_down = error.code in (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED)
            if is_down and last and last.position.revision >= last.position.began_at:
                return last.snapshot, True
            raise

    async def checkpoint(self) -> None:
        async def save() -> None:
            async with self._changing:
                await asyncio.to_thread(self.close)

        await asyncio.shield(calls.detach(save()))

    def close(self) -> None:
        if self._generation:
            self._generation.checkpoint()

    async def discard(self) -> None:
        async with self._changing:
            self._generation = None
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)

    async def _open(self) -> None:
        async with self._changing:
            if not self._opened:
                self._generation = await asyncio.to_thread(self._reopen)
                self._fit = self._generation.fit if self._generation else self._fit
                self._opened = True

    def _reopen(self) -> Generation | None:
        if not self._folder.exists():
            return None
        try:
            generation = Generation.reopen(self._folder)
        except Exception as error:  # whatever the damage, the indexer has the truth
            log.warning("rebuilding the replica of %r, which cannot be used: %s", self._name, error)
            shutil.rmtree(self._folder)
            return None
        for leftover in self._folder.iterdir():
            if leftover.is_dir() and leftover != generation.folder:
                shutil.rmtree(leftover)
        threading.Thread(target=generation.warm, name="warm", daemon=True).start()
        return generation

    def _request(self) -> ReadFeedRequest:
        position = self._generation.position if self._generation else None
        return ReadFeedRequest(collection=self._name, position=position, statistics_version=self._fit.version)

    async def _read(self, request: ReadFeedRequest) -> ReadFeedResponse:
        # Half of the caller's time at most, so that a stale answer can still reach it.
        seconds = calls.current.get().seconds_left(INDEXER_SECONDS * 2) / 2
        page = await self._peers.call(request, ReadFeedResponse, seconds)
        check_layout(page.layout, layout_for(page.model).fingerprint, "indexer")
        return page

    async def _catch_up(self, request: ReadFeedRequest, page: ReadFeedResponse) -> Generation:
        """Reads on to the head. A change moves an image's entry there, so no earlier stop is safe."""
        async with self._changing:
            while True:
                if request != self._request():  # another search has moved the replica on meanwhile
                    request = self._request()
                    page = await self._read(request)
                generation = await self._apply(page)
                if generation.position.revision >= page.head:
                    return generation

    async def _apply(self, page: ReadFeedResponse) -> Generation:
        fit = Fit(page.statistics_version, page.statistics) if page.statistics else self._fit
        generation = self._generation
        if page.restart or generation is None:
            start = Position(
                identity=page.position.identity, epoch=page.position.epoch, began_at=page.position.began_at
            )
            generation = await self._adopt(
                await asyncio.to_thread(Generation.create, self._folder, page.model, fit, start)
            )
        self._fit = fit
        if self._is_due(generation) and generation.size <= REWRITE_AT_ONCE:
            generation = await self._adopt(await self._rewritten(generation))
        await asyncio.to_thread(generation.apply, page)
        if self._is_due(generation) and not self._rewriting:
            self._rewriting = calls.detach(self._rewrite_behind(generation))
        return generation

    def _is_due(self, generation: Generation) -> bool:
        """Whether its statistics are outdated, or deleted images take a quarter of its space."""
        return generation.fit.version != self._fit.version or generation.waste > max(64, generation.size / 3)

    async def _rewritten(self, old: Generation) -> Generation:
        snapshot, fit = old.snapshot, self._fit

        def rewrite() -> Generation:
            new = Generation.create(self._folder, old.model, fit, snapshot.position)
            try:
                new.copy_from(snapshot)
            except OSError:
                new.discard()
                raise
            return new

        return await asyncio.to_thread(rewrite)

    async def _rewrite_behind(self, old: Generation) -> None:
        try:
            new = await self._rewritten(old)
            async with self._changing:
                if self._generation is not old:
                    return await asyncio.to_thread(new.discard)
                while new.position.revision < old.position.revision:
                    request = ReadFeedRequest(
                        collection=self._name, position=new.position, statistics_version=self._fit.version
                    )
                    page = await self._read(request)
                    if page.restart:
                        return await asyncio.to_thread(new.discard)
                    await asyncio.to_thread(new.apply, page)
                await self._adopt(new)
        except (OSError, ServiceError) as error:
            log.warning("the replica of %r could not be rewritten: %s", self._name, error)
        finally:
            self._rewriting = None

    async def _adopt(self, new: Generation) -> Generation:
        old, self._generation = self._generation, new
        if old:
            await asyncio.to_thread(old.discard)
        return new


def _is_news(page: ReadFeedResponse, request: ReadFeedRequest) -> bool:
    return page.restart or page.position != request.position or bool(page.statistics)
