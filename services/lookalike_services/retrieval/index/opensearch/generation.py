"""One OpenSearch index, which any retrieval replica may feed.

A page shows its images as they were at the feed's head, so that revision is their external version: a repeat
is harmless, and a late page cannot undo a newer one. The index also holds its own position in the feed.
"""

import asyncio
import json
import time
from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy

from lookalike.v1.indexer_pb2 import Position, ReadFeedResponse
from lookalike_services.core.models import layout_for
from lookalike_services.core.statistics import Statistics
from lookalike_services.retrieval.index.opensearch import documents
from lookalike_services.retrieval.index.opensearch.engine import Engine, Json, failure
from lookalike_services.retrieval.index.opensearch.index import OpenSearchIndex
from lookalike_services.retrieval.index.opensearch.queries import LIVE
from lookalike_services.retrieval.index.opensearch.reader import Reader
from lookalike_services.retrieval.index.replication.storage import start_of
from lookalike_services.runtime.errors import ServiceError

TRUSTED_SECONDS, IDLE_SECONDS = 1.0, 20.0
"""A state that has been silent for the first is checked before a search. After the second it is let go."""

LONG_FEED, WATCH_SECONDS = 8192, 10.0
"""With this many changes still to go, a replica leaves them to another that has moved on within this time."""

_BULK_BYTES = 32 << 20
_CONFLICT = 409


class Handle:
    """An index, reached by an alias that no other ever gets. A write thus fails once the index is deleted,
    and neither makes it again nor reaches a later one of its name."""

    def __init__(self, engine: Engine, index: str, alias: str) -> None:
        self.engine, self.index, self.alias = engine, index, alias

    def note(self, name: str) -> bytes | None:
        answer = self.engine.call("GET", f"{self.alias}/_doc/{name}", ignore=[404], stored_fields="note")
        if "error" in answer:
            raise failure(404, answer["error"])
        return b64decode(answer["fields"]["note"][0]) if answer["found"] else None

    def put_note(self, name: str, content: bytes, version: int) -> None:
        self.write([(name, {"note": documents.encoded(content)})], version, refresh=False)

    def write(self, by_id: Iterable[tuple[object, Json]], version: int, refresh: bool = True) -> bool:
        """False if one of them is there in a later version."""
        options = {"require_alias": "true", "refresh": str(refresh).lower()}
        for body in _bulks(by_id, version):
            answer = self.engine.call("POST", f"{self.alias}/_bulk", body, (), **options)
            for item in (each["index"] for each in answer["items"] if "error" in each["index"]):
                if item["status"] == _CONFLICT:
                    return False
                raise failure(item["status"], item["error"])
        return True


class OpenSearchGeneration:
    is_saved = True

    def __init__(self, handle: Handle, served_as: str, first: ReadFeedResponse) -> None:
        """`first` is the page that it was begun with."""
        self.model, self._handle, self._served_as = first.model, handle, served_as
        self._layout, self._start = layout_for(first.model), start_of(first)
        self._statistics = Statistics.from_bytes(first.statistics)
        self._statistics_version = first.statistics_version
        self._columns = documents.columns(self._statistics, self._layout)
        self._state: tuple[Position, OpenSearchIndex] | None = None
        self._opening = asyncio.Lock()
        self.position = self._shared_position()
        self.size: int = handle.engine.call("POST", f"{handle.alias}/_count", {"query": LIVE})["count"]

    async def state(self) -> OpenSearchIndex:
        async with self._opening:
            position, index = self._state or (None, None)
            if not index or position is not self.position or _silence(index) > TRUSTED_SECONDS:
                index = await asyncio.to_thread(self._open, index if position is self.position else None)
            return index

    def is_outdated(self, page: ReadFeedResponse) -> bool:
        return page.statistics_version != self._statistics_version

    def apply(self, page: ReadFeedResponse) -> None:
        """It goes on only from where the index itself stands, which the indexer has then accepted."""
        shared = self._shared_position()
        if shared != self.position:
            self._give_way(shared, page)
            return
        # If the indexer's store is put back from a copy, this shows that the index has seen a lost future.
        shared.epoch, shared.read_at = page.position.epoch, page.head
        self._handle.put_note("position", shared.SerializeToString(), page.head)
        # A later version may not have reached every copy of its shard yet, so it does not count as written.
        is_written = self._handle.write(documents.of_page(page, self._statistics, self._layout), page.head)
        # Of two replicas that have written the same page, the slower stops, or both would write every page.
        if not is_written or (_is_far(shared, page) and self._shared_position().revision > shared.revision):
            self._give_way(self._shared_position(), page)
            return
        self._handle.put_note("position", page.position.SerializeToString(), page.head)
        self._move_to(copy(page.position), page)

    def checkpoint(self) -> None:
        if (state := self._state) and _silence(state[1]) > IDLE_SECONDS:
            self._state = None

    def warm_up(self) -> None:
        """The engine has its own caches."""

    def serve(self) -> None:
        """It names the holders of the alias, since a pattern would fail if one of its matches is swept."""
        engine, alias = self._handle.engine, self._served_as
        holders = [
            name for name in engine.call("GET", f"_alias/{alias}", ignore=[404]) if name.startswith(alias)
        ]
        actions: list[Json] = [
            {"remove": {"index": each, "alias": alias, "must_exist": False}} for each in holders
        ]
        engine.call(
            "POST",
            "_aliases",
            {"actions": [*actions, {"add": {"index": self._handle.index, "alias": alias}}]},
        )

    def discard(self, is_useless: bool = False) -> None:
        """Others may still be reading or building it, so it is otherwise left to the sweep."""
        if is_useless:
            self._handle.engine.call("DELETE", self._handle.index, ignore=[404])

    def _give_way(self, shared: Position, page: ReadFeedResponse) -> None:
        self._move_to(shared, page)
        if _is_far(shared, page):
            time.sleep(WATCH_SECONDS)

    def _move_to(self, position: Position, page: ReadFeedResponse) -> None:
        self.size = page.image_count * position.revision // max(page.head, 1)  # roughly, until a state counts
        self.position = position

    def _shared_position(self) -> Position:
        note = self._handle.note("position")
        return copy(self._start) if note is None else Position.FromString(note)

    def _open(self, earlier: OpenSearchIndex | None) -> OpenSearchIndex:
        if earlier and _silence(earlier) < IDLE_SECONDS:
            with suppress(ServiceError):
                earlier.reader.search(LIVE, terminate_after=1)
                return earlier
        position = self.position  # first, since the index can only be further on
        reader = Reader(self._handle.engine, self._handle.alias, self._columns)
        index = OpenSearchIndex(position.identity, self.model, self._statistics, reader)
        self._state, self.size = (position, index), index.size
        return index


def _is_far(position: Position, page: ReadFeedResponse) -> bool:
    return page.head - position.revision > LONG_FEED


def _silence(index: OpenSearchIndex) -> float:
    return time.monotonic() - index.reader.answered_at


def _bulks(by_id: Iterable[tuple[object, Json]], version: int) -> Iterator[bytes]:
    lines, size = [], 0
    for id, document in by_id:
        action = {"index": {"_id": str(id), "version": version, "version_type": "external_gte"}}
        lines.append(f"{json.dumps(action)}\n{json.dumps(document)}\n".encode())
        if (size := size + len(lines[-1])) > _BULK_BYTES:
            yield b"".join(lines)
            lines, size = [], 0
    if lines:
        yield b"".join(lines)
