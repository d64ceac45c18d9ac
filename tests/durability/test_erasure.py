"""Deleted pictures leave the disk."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import lookalike
from tests.pictures import picture
from tests.servers import Server, wait_until


def fill(client, name, seeds):
    collection = client.create_collection(name, model="none")
    collection.add_many(lookalike.NewImage(picture(seed), str(seed)) for seed in seeds)
    return collection, {image.id: image.thumbnail for image in collection.images(thumbnails=True)}


def on_disk(data, thumbnails):
    files = b"".join(path.read_bytes() for path in data.rglob("*") if path.is_file())
    return {id for id, thumbnail in thumbnails.items() if thumbnail[-200:] in files}


def test_a_small_collection_among_larger_ones_is_erased_before_a_local_server_stops(tmp_path):
    with lookalike.local(tmp_path) as client:
        (_, kept), (small, deleted) = (
            fill(client, "large", range(100)),
            fill(client, "small", range(100, 105)),
        )
        small.search("fine")
        client.delete_collection("small")
    assert on_disk(tmp_path, kept | deleted) == kept.keys()
    assert len([path for path in (tmp_path / "retrieval").iterdir() if path.is_dir()]) <= 1


def test_deleting_most_of_a_collection_gives_the_space_back(tmp_path):
    store = tmp_path / "indexer/data.mdb"
    with lookalike.local(tmp_path) as client:
        photos, thumbnails = fill(client, "photos", range(400))
        before = store.stat().st_size
        for start in range(40, 400, 20):
            photos.delete(map(str, range(start, start + 20)))
        wait_until(lambda: store.stat().st_size < before / 2, 20)
    assert on_disk(tmp_path, thumbnails) == set(map(str, range(40)))
    assert store.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("seed", range(2))
def test_writes_and_kills_during_compactions_lose_nothing(tmp_path, seed):
    def write(photos):
        while not stop:
            photos.update_metadata({"0": {"count": (count := len(acknowledged))}})
            acknowledged.append(photos.add(picture(0), f"copy {count}"))

    def ask_for_compaction():
        client.delete_collection(client.create_collection("scratch", model="none").name)

    server, store, acknowledged, stop = Server(tmp_path), tmp_path / "indexer/data.mdb", [], False
    server.start()
    try:
        with lookalike.connect(server.address) as client, ThreadPoolExecutor(1) as pool:
            photos, _ = fill(client, "photos", range(300))
            writing = pool.submit(write, photos)
            try:
                for _ in range(3):  # the later ones may fall due while the store rests
                    before = store.stat().st_ino
                    ask_for_compaction()
                    wait_until(lambda before=before: store.stat().st_ino != before, 20)
                ask_for_compaction()
                deadline = time.monotonic() + 3
                while not any(tmp_path.glob("indexer/compacting-*")) and time.monotonic() < deadline:
                    pass
                time.sleep(random.Random(seed).uniform(0, 0.01))
                server.kill()
                server.start()
            finally:
                stop = True
            writing.result()
            assert set(photos.ids()) == {*map(str, range(300)), *acknowledged}
            assert photos.get("0")[0].metadata["count"] == len(acknowledged) - 1
            wait_until(lambda: not any(tmp_path.glob("indexer/compacting-*")), 20)
    finally:
        server.stop()
