"""The indexes of all collections. The alias PREFIX-COLLECTION leads to the one that serves.

An index is named for what it is built from, so replicas that want the same generation share one build.
"""

import hashlib
import math
import re
import secrets
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import batched

from lookalike.v1.indexer_pb2 import ReadFeedResponse
from lookalike_services.core.cells import SCANNED
from lookalike_services.core.models import layout_for
from lookalike_services.core.statistics import Statistics
from lookalike_services.retrieval.index.opensearch import documents
from lookalike_services.retrieval.index.opensearch.engine import Engine, Json, failure
from lookalike_services.retrieval.index.opensearch.generation import Handle, OpenSearchGeneration
from lookalike_services.retrieval.index.opensearch.reader import release_abandoned
from lookalike_services.retrieval.index.replication.storage import GenerationLostError, stem_of
from lookalike_services.runtime.settings import Settings

IMAGES_PER_SHARD = 2_000_000  # about 30 GB
SMALL_BYTES, SMALL_SECONDS, LARGE_SECONDS = 128 << 20, 10, 600
"""An index that does not serve is deleted once nothing has been written to it for this long. Until then,
someone may be building it or reading it."""

_MOST_KEYS = 1 << 22  # in one query, which is what fits a request
_AT_ONCE = 32  # names in one request's address


class OpenSearchStorage:
    def __init__(self, settings: Settings) -> None:
        assert settings.index
        self._engine = Engine(settings.index.get_secret_value(), settings.index_ca, 2 * settings.max_calls)
        self._settings, self._prefix = settings, settings.index_prefix
        self._spare: dict[str, tuple[str, float]] = {}
        """For each index that does not serve, its count of writes and when that last changed."""

    def reopen(self, name: str) -> OpenSearchGeneration | None:
        served_as = self._served_as(name)
        try:
            for index, aliases in self._indexes(served_as).items():
                if served_as in aliases and (note := (handle := self._handle(index, aliases)).note("first")):
                    first = ReadFeedResponse.FromString(note)
                    if index == _name(served_as, first):  # or else it is another release's
                        return OpenSearchGeneration(handle, served_as, first)
        except GenerationLostError:
            pass
        return None

    def create(self, name: str, first: ReadFeedResponse) -> OpenSearchGeneration:
        served_as = self._served_as(name)
        index = _name(served_as, first)
        answer = self._engine.call("PUT", index, self._definition(index, first), ignore=[400])
        if error := answer.get("error"):
            if error["type"] != "resource_already_exists_exception":
                raise failure(400, error)
            # Another replica may have made it only just now.
            settings = self._engine.call("GET", f"{index}/_settings")[index]["settings"]["index"]
            self._engine.call(
                "GET", f"_cluster/health/{index}", wait_for_active_shards=settings["number_of_shards"]
            )
        aliases = self._engine.call("GET", f"{index}/_alias")[index]["aliases"]
        handle = self._handle(index, aliases)
        note = ReadFeedResponse(
            position=first.position,
            model=first.model,
            statistics=first.statistics,
            statistics_version=first.statistics_version,
        )
        handle.put_note("first", note.SerializeToString(), first.head)
        return OpenSearchGeneration(handle, served_as, note)

    def clear(self, name: str) -> None:
        self._delete(self._indexes(self._served_as(name)))

    def sweep(self, names: Collection[str], is_first: bool) -> None:
        release_abandoned()
        wanted, now, due = set(map(self._served_as, names)), time.monotonic(), []
        spare = (
            index for index, aliases in self._indexes(self._prefix).items() if wanted.isdisjoint(aliases)
        )
        earlier, self._spare = self._spare, {}
        for index, size, writes in self._usage(spare):
            before, since = earlier.get(index, (writes, now))
            if writes != before:
                since = now
            self._spare[index] = writes, since
            if now - since > (SMALL_SECONDS if size < SMALL_BYTES else LARGE_SECONDS):
                due.append(index)
        self._delete(due)

    def _usage(self, indexes: Iterable[str]) -> Iterator[tuple[str, int, str]]:
        """The bytes and the count of writes of those that still exist. An unknown size counts as large."""
        options = {"h": "index,pri.store.size,pri.indexing.index_total", "bytes": "b", "format": "json"}
        for some in batched(indexes, _AT_ONCE, strict=False):
            patterns = ",".join(f"{index}*" for index in some)
            for row in self._engine.call("GET", f"_cat/indices/{patterns}", None, (), **options):
                yield row["index"], int(row["pri.store.size"] or SMALL_BYTES), row["pri.indexing.index_total"]

    def _definition(self, index: str, first: ReadFeedResponse) -> Json:
        shards = self._settings.index_shards or 1
        if not self._settings.index_shards and first.image_count > SCANNED:
            nodes = self._engine.call("GET", "_cluster/health")["number_of_data_nodes"]
            shards = max(nodes, math.ceil(first.image_count / IMAGES_PER_SHARD))
        settings = {
            "number_of_shards": shards,
            "auto_expand_replicas": f"0-{self._settings.index_replicas}",  # if there are enough nodes
            "refresh_interval": "30s",  # each write refreshes, so this only puts merged segments to use
            "merge.scheduler.auto_throttle": False,  # throttled merges fall behind a build, and stall it
            "max_terms_count": _MOST_KEYS,
        }
        mapping = documents.mapping(Statistics.from_bytes(first.statistics), layout_for(first.model))
        return {"settings": settings, "mappings": mapping, "aliases": {f"{index}-{secrets.token_hex(6)}": {}}}

    def _served_as(self, name: str) -> str:
        return f"{self._prefix}-{stem_of(name)}"

    def _indexes(self, start: str) -> dict[str, Collection[str]]:
        """Ours whose names begin so, with their aliases. A longer prefix is another deployment's."""
        found = self._engine.call("GET", f"{start}-*/_alias")
        ours = rf"{self._prefix}-[0-9a-f]{{24}}-[0-9a-f]{{16}}"
        return {index: each["aliases"] for index, each in found.items() if re.fullmatch(ours, index)}

    def _handle(self, index: str, aliases: Collection[str]) -> Handle:
        return Handle(self._engine, index, next(alias for alias in aliases if alias.startswith(index)))

    def _delete(self, indexes: Iterable[str]) -> None:
        for some in batched(indexes, _AT_ONCE, strict=False):
            self._engine.call("DELETE", ",".join(some), ignore=[404], ignore_unavailable="true")


def _name(served_as: str, first: ReadFeedResponse) -> str:
    recipe = f"{documents.VERSION} {layout_for(first.model).fingerprint} {first.statistics_version}"
    digest = hashlib.sha256(first.position.identity + first.position.epoch + recipe.encode())
    return f"{served_as}-{digest.hexdigest()[:16]}"
