"""Replicas under the changes that make them page through the feed, compact and derive again."""

import hashlib
import threading

import pytest

from lookalike import NewImage
from lookalike.v1 import indexer_pb2, indexer_pb2_grpc
from tests.pictures import picture
from tests.servers import open_channel, wait_until


@pytest.fixture
def add_copies(deployment, collection):
    """Adds many ids quickly, by naming a picture that is already stored."""
    collection.add(picture(0), "original")
    known = hashlib.sha256(picture(0)).digest()

    def add(ids):
        images = [indexer_pb2.NewImage(id=id, content_hash=known) for id in ids]
        requests = (
            indexer_pb2.AddImagesRequest(collection=collection.name, images=images[start : start + 256])
            for start in range(0, len(images), 256)
        )
        with open_channel(deployment.servers["indexer"].address) as channel:
            list(indexer_pb2_grpc.IndexerServiceStub(channel).AddImages(requests))

    return add


def found(collection):
    return sorted(hit.id for hit in collection.search("fine", limit=10**9))


def test_a_large_replica_stays_right_while_it_is_rewritten(collection, add_copies):
    add_copies(f"copy {number}" for number in range(16_000))
    assert found(collection) == collection.ids()
    alike = collection.search("coarse", limit=1)[0].score

    collection.delete(f"copy {number}" for number in range(5000))
    collection.add_many(NewImage(picture(seed), f"new {seed}") for seed in range(1, 30))
    assert found(collection) == collection.ids()
    collection.delete("new 1")
    wait_until(lambda: {hit.score for hit in collection.search("coarse", limit=200)} != {alike})
    assert found(collection) == collection.ids()
    assert len(collection) == 11_029


def test_every_acknowledged_write_is_seen_while_others_search(collection):
    stop = threading.Event()

    def search():
        while not stop.is_set():
            collection.search("fine")

    others = [threading.Thread(target=search) for _ in range(2)]
    for thread in others:
        thread.start()
    try:
        for seed in range(25):
            collection.add(picture(seed), f"{seed:02}")
            assert found(collection) == [f"{earlier:02}" for earlier in range(seed + 1)]
    finally:
        stop.set()
        for thread in others:
            thread.join()
