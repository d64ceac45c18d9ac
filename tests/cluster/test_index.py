"""What only OpenSearch brings: an index that replicas share, feed and can lose, and its settings."""

import asyncio
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import lookalike
from lookalike.v1.common_pb2 import Image
from lookalike.v1.indexer_pb2 import Position, ReadFeedResponse
from lookalike_services.core import cells
from lookalike_services.core.identity import id_hash
from lookalike_services.core.layout import DESCRIPTORS
from lookalike_services.core.statistics import Statistics
from lookalike_services.retrieval.index.opensearch import generation
from lookalike_services.retrieval.index.opensearch.storage import OpenSearchStorage
from lookalike_services.retrieval.index.replication.storage import GenerationLostError
from lookalike_services.runtime.settings import Settings
from tests import pictures
from tests.benchmarks import recall
from tests.benchmarks.synthesize import NAME, real_seeds, synthesize
from tests.cluster import comparing
from tests.cluster.tiles import fill
from tests.opensearch import ask, flags, guarded
from tests.servers import Deployment, Server, free_address, wait_until


@contextmanager
def serving(folder, *options):
    """A client that never tries again."""
    with Deployment(folder, flags=options) as deployment, deployment.connect(retry_for=0) as client:
        client.deployment = deployment
        yield client


def found(collection):
    hits = collection.search("fine", limit=999)
    assert not hits.stale
    return sorted(hit.id for hit in hits)


def indexes(opensearch, options):
    return list(ask(opensearch, f"{options[-1]}-*/_alias"))


def test_it_answers_as_the_embedded_server_does(opensearch, siglip2, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, content in (pictures.photos() | pictures.families()).items():
        (tmp_path / "photos" / f"{name.replace('/', ' ')}.png").write_bytes(content)
    synthesize(real_seeds(tmp_path / "photos"), cells.SCANNED + 100, tmp_path / "data")
    with serving(tmp_path / "data") as client:
        embedded = comparing.answers(client.collection(NAME), examples=1)
    options = flags(opensearch)
    with serving(tmp_path / "data", *options) as client:
        assert comparing.differences(comparing.answers(client.collection(NAME), examples=1), embedded) == []
    (index,) = ask(opensearch, f"{options[-1]}-*/_settings").values()
    assert [index["settings"]["index"][f"number_of_{each}"] for each in ("shards", "replicas")] == ["3", "1"]

    with serving(tmp_path / "data", *options, "--exact-up-to", "0") as client:
        search = client.collection(NAME).search
        for query in (
            {"like": "7"},
            {"like": "7", "method": "paper"},
            {"words": "red cat"},
            {"words": "coins and not cat"},
        ):
            assert recall.share_kept(search(**query), search(**query, exact=True)) >= 0.95, query


def test_replicas_share_one_index_and_each_sees_every_write(postgresql, opensearch, tmp_path):
    options = ["--database", postgresql.new_database(), *flags(opensearch)]
    with serving(tmp_path / "one", *options) as one, serving(tmp_path / "other", *options) as other:
        fill(one)

        def write(number):
            writer, reader = (
                client.collection("tiles") for client in ((one, other), (other, one))[number % 2]
            )
            writer.update_metadata({"red/0": {f"field {number}": number}})
            assert [hit.id for hit in reader.search("fine", filter={f"field {number}": number})] == ["red/0"]
            writer.add(pictures.picture(number), str(number))
            assert str(number) in found(reader)
            writer.delete(str(number))
            assert str(number) not in found(reader)

        with ThreadPoolExecutor(3) as pool:
            list(pool.map(write, range(9)))
        wait_until(lambda: len(indexes(opensearch, options)) == 1)  # earlier generations are swept
        assert (
            found(one.collection("tiles")) == found(other.collection("tiles")) == sorted(pictures.families())
        )
        assert [file.name for file in (tmp_path / "one/retrieval").iterdir()] == ["server.lock"]
        one.delete_collection("tiles")
        wait_until(lambda: not indexes(opensearch, options))


def test_deleting_the_index_loses_nothing(opensearch, tmp_path):
    with serving(tmp_path, *(options := flags(opensearch))) as client:
        tiles = fill(client)
        session = tiles.start_session(like="red/0")
        for change in (
            lambda: None,
            lambda: tiles.update_metadata({"red/1": {"a": 1}}),
            lambda: tiles.delete("red/2"),
        ):
            found(tiles)
            assert ask(opensearch, ",".join(indexes(opensearch, options)), "DELETE") == {"acknowledged": True}
            change()
            with client.deployment.connect() as patient:
                assert found(patient.collection("tiles")) == tiles.ids()
        assert session.feedback(["red/1"]) and tiles.count(filter={"a": 1}) == 1


def test_a_deployment_leaves_the_indexes_of_a_longer_prefix_alone(opensearch, tmp_path):
    *address, prefix = flags(opensearch)
    with serving(tmp_path, *address, f"{prefix}-staging") as client:
        found(fill(client))
    storage = OpenSearchStorage(Settings(_cli_parse_args=[*address, prefix]))
    storage.sweep([], is_first=True)
    assert len(indexes(opensearch, [prefix])) == 1 and not storage._spare


@pytest.fixture
def feeders(opensearch):
    """Two replicas' hold on one new generation, and a way to make the feed's pages."""
    records = np.zeros(1, DESCRIPTORS.dtype)
    first = ReadFeedResponse(model="none", statistics=Statistics.fit(records).to_bytes())
    storage = OpenSearchStorage(Settings(_cli_parse_args=flags(opensearch)))

    def page(revision, is_deleted=False, head=0):
        key, made = (
            id_hash("a"),
            ReadFeedResponse(position=Position(revision=revision), head=head or revision),
        )
        if is_deleted:
            made.removed_keys = key
        else:
            made.MergeFrom(
                ReadFeedResponse(
                    keys=key, images=[Image(id="a", key=key).SerializeToString()], features=records.tobytes()
                )
            )
        return made

    yield storage.create("a", first), storage.create("a", first), page, lambda: storage.create("a", first)
    storage.clear("a")


def test_a_late_page_cannot_bring_a_deleted_image_back(feeders):
    quick, slow, page, _ = feeders
    quick.apply(page(2, is_deleted=True))
    slow.apply(page(1))
    assert slow.position.revision == 2  # it found the index further on, and wrote nothing
    slow.apply(page(1))  # as if it had stalled just after looking
    assert asyncio.run(slow.state()).size == 0 and slow.position.revision == 2


def test_of_two_feeders_that_write_the_same_page_of_a_build_the_slower_gives_way(feeders, monkeypatch):
    quick, slow, page, create = feeders
    first, second = (page(revision, head=2 * generation.LONG_FEED) for revision in (1, 2))
    write = slow._handle.write

    def write_slowly(documents, version, refresh=True):
        if refresh:  # so it is the page, and not a note
            quick.apply(first)
            quick.apply(second)
        return write(documents, version, refresh)

    monkeypatch.setattr(generation, "WATCH_SECONDS", 0)
    monkeypatch.setattr(slow._handle, "write", write_slowly)
    quick.position.read_at = first.head  # as after any earlier page
    slow.apply(first)
    assert slow.position == create().position == second.position


def test_a_feeder_of_a_deleted_index_cannot_reach_its_successor(feeders):
    old, _, page, create = feeders
    old.discard(is_useless=True)
    new = create()
    with pytest.raises(GenerationLostError):
        old._handle.put_note("position", page(5).position.SerializeToString(), 5)
    with pytest.raises(GenerationLostError):
        old.apply(page(5))
    assert create().position == new.position == Position()


def test_users_text_in_a_filter_stays_data(opensearch, tmp_path):
    texts = [
        "a*b",
        "a?b",
        "axb",
        "a\\b",
        '"}},{"match_all":{}}',
        "'; return true; //",
        "x" * 200 + "y",
        "x" * 200,
    ]
    with serving(tmp_path, *flags(opensearch)) as client:
        odd = client.create_collection("odd", model="none")
        odd.add_many(
            lookalike.NewImage(pictures.picture(n), text, {text[-100:]: text, "t": text})
            for n, text in enumerate(texts)
        )
        for text in texts:
            for filter in ({"t": text}, {text[-100:]: text}):
                assert [image.id for image in odd.browse(filter=filter)] == [text]
            holders = sorted(each for each in texts if text in each)
            assert sorted(image.id for image in odd.browse(filter={"t": {"contains": text}})) == holders


def test_it_takes_a_password_and_tls_and_logs_no_password(opensearch, tmp_path):
    password, prefix = f"p@ss/{secrets.token_hex(4)}", flags(opensearch)[2:]
    with guarded(opensearch, password, tmp_path) as (address, authority):
        trusting, spelt = ["--index-ca", str(authority), "--log-level", "debug"], password.replace("/", "%2F")
        with serving(
            tmp_path / "data", "--index", f"https://lookalike:{spelt}@{address}", *prefix, *trusting
        ) as client:
            assert len(found(fill(client))) == 40
        for url, more, cause in (
            (f"https://lookalike:x{spelt}@{address}", trusting, "refused the user in --index"),
            (f"https://lookalike:{spelt}@{address}", [], "certificate is not trusted"),
            (f"https://lookalike:{spelt}@{free_address()}", trusting, "OpenSearch is down"),
        ):
            server = Server(tmp_path / "data", "all", "--index", url, *prefix, *more)
            server.launch()
            try:
                wait_until(lambda: cause in server.log.read_text())  # noqa: B023
                with (
                    lookalike.connect(server.address, retry_for=0) as client,
                    pytest.raises(lookalike.LookalikeError, match=cause),
                ):
                    client.collection("tiles").search("fine")
            finally:
                server.kill()
    assert password[-8:] not in server.log.read_text() and "Traceback" not in server.log.read_text()


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hunter2/a@host",
        "me:hunter2@host:9200",
        "https://me:hunter2#a@host",
        "https://me:hunter2@host:port",
    ],
)
def test_a_wrong_address_says_why_and_never_shows_the_password(tmp_path, url):
    done = subprocess.run(
        Server(tmp_path, "all", "--index", url).command, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1 and "must look like https://" in done.stderr and "hunter2" not in done.stderr
