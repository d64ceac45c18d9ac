"""A limit on the size of a server's files stands in for a full disk: both make its writes fail."""

import resource
import sys
from contextlib import contextmanager

import pytest

import lookalike
from tests.durability.replicas import folder_of, found
from tests.pictures import picture

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits another process with prlimit")


@contextmanager
def no_room(server, past=8192):
    """By default, LMDB can write its two header pages and nothing else."""
    soft, hard = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (past, hard))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (soft, hard))


@contextmanager
def refused():
    with pytest.raises(lookalike.LookalikeError, match=r"disk is full.*Free some space") as raised:
        yield
    assert raised.value.reason == "STORAGE_FULL"


def test_an_indexer_whose_disk_fills_keeps_what_it_acknowledged(apart, photos):
    indexer, acknowledged = apart.servers["indexer"], photos.ids()
    with no_room(indexer, (apart.data / "indexer" / "data.mdb").stat().st_size + 30_000), refused():
        for seed in range(10_000):
            acknowledged.append(photos.add(picture(seed), f"new {seed}"))
    assert photos.ids() == sorted(acknowledged)
    acknowledged.append(photos.add(picture(0), "once there is room"))
    indexer.kill()
    indexer.start()
    assert photos.ids() == sorted(acknowledged)


def test_searches_go_on_while_the_indexer_cannot_write(apart, photos):
    gone, hidden, *others = found(photos)
    photos.add(picture(0), "new")
    photos.delete(gone)
    photos.update_metadata({hidden: {"private": True}})
    with no_room(apart.servers["indexer"]):
        with refused():
            photos.delete(others[0])
        hits = photos.search("fine", filter={"not": {"private": True}}, limit=100)
        assert (sorted(hit.id for hit in hits), hits.stale) == (sorted([*others, "new"]), False)
    assert found(photos) == sorted([hidden, *others, "new"])


def test_a_round_that_cannot_be_stored_is_refused_and_can_be_given_again(apart, client, photos):
    server, session = apart.servers["session"], photos.start_session("fine", limit=3)
    second = session.feedback(session.hits[0].id)
    with no_room(server):
        with refused():
            session.feedback(second[0].id)
        with refused(), session.stream():
            session.undo()
        assert (session.refresh(), session.round) == (second, 2)
    third = session.feedback(second[0].id)
    server.kill()
    server.start()
    assert (session.refresh(), session.round) == (third, 3)


@pytest.mark.parametrize("statistics_change", [False, True])
def test_a_replica_without_room_says_so_and_heals(apart, photos, statistics_change):
    photos.add(picture(0), "first")
    found(photos)
    with no_room(apart.servers["retrieval"]):
        photos.add(picture(int(statistics_change)), "second")
        for _ in range(3):
            with refused():
                found(photos)
    assert found(photos) == photos.ids()
    assert len(list(folder_of(apart, photos).iterdir())) == 1
    apart.servers["retrieval"].stop()
    apart.servers["retrieval"].start()
    assert found(photos) == photos.ids()
    assert f"rebuilding the replica of {photos.name!r}" not in apart.servers["retrieval"].log.read_text()
