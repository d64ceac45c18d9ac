"""Keeps the replica of one collection in step with the indexer."""

import asyncio
import logging
import shutil
import threading
from collections import deque
from pathlib import Path

import numpy as np
from grpc import StatusCode

from lookalike.v1.indexer_pb2 import (
    GetCollectionRequest,
    GetCollectionResponse,
    ReadFeedRequest,
    ReadFeedResponse,
)
from lookalike_services.core.models import layout_for
from lookalike_services.retrieval.replica.generation import Fit, Generation, Position
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError, check_layout
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.store import storage_full

log = logging.getLogger(__name__)

SMALL = 10_000
"""A replica of up to this many images is verified and rewritten before a search, a larger one behind them."""
INDEXER_SECONDS = 60.0
PROBE_AFTER_SECONDS, PROBE_SECONDS = 0.25, 1.5
RETRY_REWRITE_SECONDS = 30.0
_COPY_ROWS = 4096


class Follower:
    def __init__(self, name: str, folder: Path, peers: Peers) -> None:
        self.is_damaged = False
        """From when its files are found wrong until they have been rebuilt."""
        self._name = name
        self._folder = folder
        self._peers = peers
        self._generation: Generation | None = None
        self._former: Snapshot | None = None  # answers while a large replica is built for a new model
        self._fit = Fit("", b"")  # the newest that the feed has sent
        self._changing = asyncio.Lock()
        self._saving = threading.Lock()  # upkeep and closing may both take a checkpoint
        self._opening = calls.detach(self._open())
        self._verifying: asyncio.Task[None] | None = None
        self._catching_up: asyncio.Task[Generation] | None = None
        self._rewriting: asyncio.Task[None] | None = None

    @property
    def size(self) -> int:
        return self._generation.size if self._generation else 0

    @property
    def is_idle(self) -> bool:
        is_busy = not self._opening.done() or self._changing.locked()
        return not (is_busy or self._catching_up or self._rewriting or self._verifying or self.is_damaged)

    @property
    def is_saved(self) -> bool:
        """Another that reopened its folder would overwrite no row that a search may still be reading."""
        return not self._generation or self._generation.is_saved

    @property
    def is_vacant(self) -> bool:
        """It holds nothing and is doing nothing, so that another may take its folder."""
        return self.is_idle and not self._generation

    async def snapshot(self, may_hang: bool) -> tuple[Snapshot, bool]:
        """A state with every write acknowledged so far; or, failing that, the last one and True.

        `may_hang` says that the indexer is another process, which can stop answering while this one runs.
        """
        try:
            present = await (self._present_unless_hung() if may_hang else self._present())
            return present, present is self._former
        except FileNotFoundError as error:  # its folder was cleared
            self._report(error)
            await self.discard()
            return await self._present(), False
        except OSError as error:
            raise storage_full(error, "the search index cannot be brought up to date") from error
        except ServiceError as error:
            is_down = error.code in (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED)
            if (is_down or error.reason == "STORAGE_FULL") and (last := self._last()):
                return last, True
            raise

    async def tend(self) -> None:
        """Saves the replica's state, and takes up a rewrite that had to wait."""
        if not self._catching_up:
            self._rewrite_if_due()
        await asyncio.to_thread(self.checkpoint)

    def checkpoint(self) -> None:
        """One that fails costs only a longer catch-up after a restart."""
        if generation := self._generation:
            try:
                with self._saving:
                    generation.checkpoint()
            except OSError as error:
                if generation is self._generation:
                    log.warning("the replica of %r could not be saved: %s", self._name, error)

    async def discard(self) -> None:
        async with self._changing:
            self._generation, self.is_damaged = None, False
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)

    def _last(self) -> Snapshot | None:
        """Unless it is a first copy that has not got through the collection yet."""
        last = self._generation
        return last.snapshot if last and last.position.revision >= last.position.began_at else None

    async def _present_unless_hung(self) -> Snapshot:
        """A refit or a long catch-up is worth waiting for, but only while the indexer answers at all."""
        presenting = asyncio.create_task(self._present())
        try:
            while not (await asyncio.wait([presenting], timeout=PROBE_AFTER_SECONDS))[0]:
                if self._last():
                    probe = GetCollectionRequest(collection=self._name)
                    await self._peers.call(probe, GetCollectionResponse, PROBE_SECONDS)
            return presenting.result()
        finally:
            presenting.cancel()

    async def _present(self) -> Snapshot:
        await asyncio.shield(self._opening)
        if self._former:
            return self._former
        if self._catching_up:  # or every waiting search would fetch, and hold, the same page
            await asyncio.wait([self._catching_up], timeout=_patience())
        generation, request = self._generation, self._request()
        page = await self._read(request)
        if generation and generation is self._generation and not _is_news(page, request):
            return generation.snapshot
        while self._catching_up:
            if self._former:
                return self._former
            await asyncio.wait([self._catching_up])
        if generation and generation is self._generation and _outlasts(generation, page):
            self._former = generation.snapshot
        self._catching_up = calls.detach(self._catch_up(request, page))
        return self._former or (await asyncio.shield(self._catching_up)).snapshot

    async def _open(self) -> None:
        if generation := await asyncio.to_thread(self._reopen):
            self._generation, self._fit = generation, generation.fit
            if generation.size > SMALL:
                self._verifying = calls.detach(self._verify_behind(generation))

    def _reopen(self) -> Generation | None:
        try:
            if not self._folder.exists():
                return None
            generation = Generation.reopen(self._folder)
            if generation.size <= SMALL:
                deque(generation.verify(), 0)
            for leftover in set(self._folder.iterdir()) - {generation.folder}:
                shutil.rmtree(leftover, ignore_errors=True)
        except Exception as error:  # whatever the damage, the indexer has the truth
            self._report(error)
            shutil.rmtree(self._folder, ignore_errors=True)
            return None
        return generation

    async def _verify_behind(self, generation: Generation) -> None:
        steps = generation.verify()
        try:
            while generation is self._generation and not await asyncio.to_thread(next, steps, True):
                pass
        except (OSError, ValueError) as error:
            async with self._changing:
                if generation is self._generation:
                    self._report(error)
                    await self._adopt(None)
        finally:
            self._verifying = None

    def _report(self, damage: Exception) -> None:
        log.warning("rebuilding the replica of %r, which cannot be used: %s", self._name, damage)
        self.is_damaged = True

    def _request(self) -> ReadFeedRequest:
        position = self._generation.position if self._generation else None
        return ReadFeedRequest(collection=self._name, position=position, statistics_version=self._fit.version)

    async def _read(self, request: ReadFeedRequest) -> ReadFeedResponse:
        page = await self._peers.call(request, ReadFeedResponse, _patience())
        check_layout(page.layout, layout_for(page.model).fingerprint, "indexer")
        return page

    async def _catch_up(self, request: ReadFeedRequest, page: ReadFeedResponse) -> Generation:
        """Reads on to the head. A change moves an image's entry there, so no earlier stop is safe."""
        try:
            async with self._changing:
                if request != self._request():  # another search has moved the replica on meanwhile
                    page = await self._read(self._request())
                while page.position.revision < page.head:
                    page = await self._apply_and_read_on(page)
                generation = await self._apply(page)
                self.is_damaged = False
                return generation
        finally:
            self._catching_up = self._former = None

    async def _apply_and_read_on(self, page: ReadFeedResponse) -> ReadFeedResponse:
        """The indexer reads the next page while this one is derived."""
        request = ReadFeedRequest(
            collection=self._name, position=page.position, statistics_version=page.statistics_version
        )
        following = asyncio.create_task(self._read(request))
        try:
            await self._apply(page)
            return await following
        finally:
            following.cancel()

    async def _apply(self, page: ReadFeedResponse) -> Generation:
        if page.restart:
            await self._adopt(None)  # first, since it may answer no more, and its space may be needed
        if page.statistics:
            self._fit = Fit(page.statistics_version, page.statistics)
        generation = self._generation
        if generation is None:
            start = Position(
                identity=page.position.identity, epoch=page.position.epoch, began_at=page.position.began_at
            )
            generation = await asyncio.to_thread(
                Generation.create, self._folder, page.model, self._fit, start
            )
        elif self._is_due(generation) and generation.size <= SMALL:
            generation = await self._rewritten(generation)
        await self._adopt(generation)
        await asyncio.to_thread(generation.apply, page)
        self._rewrite_if_due()
        return generation

    def _is_due(self, generation: Generation) -> bool:
        """Whether its statistics are outdated, or deleted images take a quarter of its space."""
        if self._verifying:  # a copy would give damaged rows a good checksum
            return False
        return generation.fit.version != self._fit.version or generation.waste > max(64, generation.size / 3)

    def _rewrite_if_due(self) -> None:
        generation = self._generation
        if generation and not self._rewriting and self._is_due(generation):
            self._rewriting = calls.detach(self._rewrite_behind(generation))

    async def _rewritten(self, old: Generation) -> Generation:
        """Its live rows alone. They are copied a batch at a time, so that a shutdown can come between."""
        snapshot = old.snapshot
        new = await asyncio.to_thread(
            Generation.create, self._folder, old.model, self._fit, snapshot.position
        )
        live = np.flatnonzero(snapshot.live)
        try:
            for start in range(0, len(live), _COPY_ROWS):
                await asyncio.to_thread(new.copy_from, snapshot, live[start : start + _COPY_ROWS])
        except OSError:
            await asyncio.to_thread(new.discard)
            raise
        return new

    async def _rewrite_behind(self, old: Generation) -> None:
        try:
            new = await self._rewritten(old)
            try:
                await asyncio.to_thread(new.checkpoint)  # so that a crash always finds one of the two
                async with self._changing:
                    if self._generation is old and await self._draw_level(new, old):
                        await self._adopt(new)
            finally:
                if new is not self._generation:
                    await asyncio.to_thread(new.discard)
        except (OSError, ServiceError) as error:
            log.warning("the replica of %r could not be rewritten: %s", self._name, error)
            await asyncio.sleep(RETRY_REWRITE_SECONDS)
        finally:
            self._rewriting = None

    async def _draw_level(self, new: Generation, old: Generation) -> bool:
        """Applies what came during the rewrite. False if the feed has started again."""
        while new.position.revision < old.position.revision:
            request = ReadFeedRequest(
                collection=self._name, position=new.position, statistics_version=self._fit.version
            )
            page = await self._read(request)
            if page.restart:
                return False
            await asyncio.to_thread(new.apply, page)
        return True

    async def _adopt(self, new: Generation | None) -> None:
        old, self._generation = self._generation, new
        if old and old is not new:
            await asyncio.to_thread(old.discard)


def _patience() -> float:
    """Half of the caller's time at most, so that a stale answer can still reach it."""
    return calls.current.get().seconds_left(INDEXER_SECONDS * 2) / 2


def _outlasts(generation: Generation, page: ReadFeedResponse) -> bool:
    """Whether it is of the same collection under its last model, and too large to be replaced at once."""
    is_same = generation.position.identity == page.position.identity
    return is_same and generation.model != page.model and generation.size > SMALL


def _is_news(page: ReadFeedResponse, request: ReadFeedRequest) -> bool:
    return page.restart or page.position != request.position or bool(page.statistics)
