"""Reads one point in time of an index: whole answers only, page by page, as batches."""

import sys
import time
import weakref
from binascii import a2b_base64
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import batched
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from lookalike_services.retrieval.index.batch import Batch, Keys
from lookalike_services.retrieval.index.opensearch.engine import Engine, Json, failure
from lookalike_services.retrieval.index.opensearch.queries import among
from lookalike_services.runtime.errors import ServiceError

WINDOW = 10_000
"""The most hits or buckets that are asked for at once, which is also OpenSearch's default limit."""

KEEP_ALIVE = "5m"  # from each request, so that a slow reader of a stream keeps its place
_PAGE_BYTES = 8 << 20
_NUMBERS = ("keys", "id_hashes")
_KEPT, _MOST_KEPT = {*_NUMBERS, "vectors"}, 4096  # one round reads the same vectors several times
_USUAL_BYTES = 512  # of an image's metadata

_abandoned: deque[tuple[Engine, str]] = deque()


class Reader:
    def __init__(self, engine: Engine, alias: str, columns: Mapping[str, NDArray[Any]]) -> None:
        """`columns` are empty, and give each block's type and shape."""
        release_abandoned()
        options = {"keep_alive": KEEP_ALIVE, "allow_partial_pit_creation": "false"}
        answer = engine.call("POST", f"{alias}/_search/point_in_time", None, (), **options)
        self._id, self.shards = answer["pit_id"], int(answer["_shards"]["total"])
        weakref.finalize(self, _abandoned.append, (engine, self._id))
        self._engine, self._columns = engine, columns
        self._recent: LRUCache[int, Json] = LRUCache(_MOST_KEPT)
        self._lock = Lock()
        self.answered_at = time.monotonic()
        """Minus infinity after a failure. A point in time ends with any of its nodes."""

    def search(self, query: Json, size: int = 0, fields: Collection[str] = (), **more: Any) -> Any:
        body = {"query": query, "size": size, "track_total_hits": False, "stored_fields": "_none_", **more}
        body |= {"docvalue_fields": list(fields), "pit": {"id": self._id, "keep_alive": KEEP_ALIVE}}
        try:
            answer = self._engine.call("POST", "_search", body, allow_partial_search_results="false")
            shards = answer["_shards"]
            if answer["timed_out"] or shards["successful"] < shards["total"]:
                raise failure(503, {"type": "some shards are missing"})
        except ServiceError:
            self.answered_at = -np.inf
            raise
        self.answered_at = time.monotonic()
        return answer

    def has(self, block: str) -> bool:
        return block in self._columns

    def count(self, query: Json) -> int:
        return int(self.search(query, track_total_hits=True)["hits"]["total"]["value"])

    def page_size(self, blocks: Collection[str]) -> int:
        known = [self._columns[name] for name in blocks if name in self._columns]
        row_bytes = sum(each.itemsize * int(np.prod(each.shape[1:])) for each in known)
        return max(min(_PAGE_BYTES // (row_bytes + _USUAL_BYTES), WINDOW), 1)

    def page(self, query: Json, size: int, blocks: Collection[str] = (), **more: Any) -> Batch:
        return self._batch(self._rows(query, size, blocks, **more), blocks)

    def pages(self, query: Json, blocks: Collection[str] = (), most: int = sys.maxsize) -> Iterator[Batch]:
        """By rising key. The last may be empty."""
        after: Json = {}
        while True:
            size = min(self.page_size(blocks), most)
            yield (batch := self.page(query, size, blocks, sort=["keys"], **after))
            if len(batch.rows) < size or not (most := most - size):
                return
            after = {"search_after": batch.keys[-1:].tolist()}

    def fetch(self, keys: Keys, blocks: Collection[str]) -> Batch:
        """In this order, less those that do not exist."""
        wanted, size, is_kept = keys.tolist(), self.page_size(blocks), {*_NUMBERS, *blocks} == _KEPT
        with self._lock:
            rows = {key: self._recent[key] for key in wanted if key in self._recent} if is_kept else {}
        for part in batched(set(wanted) - rows.keys(), size, strict=False):
            rows |= (new := {row["keys"]: row for row in self._rows(among("keys", part), len(part), blocks)})
            if is_kept:
                with self._lock:
                    self._recent.update(new)
        return self._batch([rows[key] for key in wanted if key in rows], blocks)

    def buckets(self, query: Json, field: str, prefix: str) -> Iterator[tuple[str, int]]:
        """The rest of each term that has the prefix, with its exact number of images."""
        after, size, sources = prefix, 256, [{"term": {"terms": {"field": field}}}]
        while True:
            paging = {"composite": {"size": size, "sources": sources, "after": {"term": after}}}
            found = self.search(query, aggs={"terms": paging})["aggregations"]["terms"]["buckets"]
            for bucket in found:
                if not (after := bucket["key"]["term"]).startswith(prefix):
                    return
                yield after[len(prefix) :], bucket["doc_count"]
            if len(found) < size:
                return
            size = WINDOW

    def _rows(self, query: Json, size: int, blocks: Collection[str], **more: Any) -> list[Json]:
        """Each hit's numbers and bytes, by name. The bytes come in base64 without padding."""
        hits = self.search(query, size, {*_NUMBERS, *blocks}, **more)["hits"]["hits"]
        return [
            {name: value if name in _NUMBERS else a2b_base64(value + "==") for name, (value,) in fields}
            for fields in (hit["fields"].items() for hit in hits)
        ]

    def _batch(self, rows: list[Json], blocks: Collection[str]) -> Batch:
        return Batch.of(
            {name: self._column(name, [row[name] for row in rows]) for name in {*_NUMBERS, *blocks}}
        )

    def _column(self, name: str, values: list[Any]) -> NDArray[Any]:
        if name in _NUMBERS:
            return np.array(values, np.int64)
        if (like := self._columns.get(name)) is None:
            return np.array(values, object)
        return np.frombuffer(b"".join(values), like.dtype).reshape(-1, *like.shape[1:])


def release_abandoned() -> None:
    """Ends the points in time that no search holds any more. A node keeps only so many."""
    with suppress(IndexError, ServiceError):  # those that are missed expire
        while True:
            engine, id = _abandoned.popleft()
            engine.call("DELETE", "_search/point_in_time", {"pit_id": [id]}, ignore=[404])
