import signal
import subprocess

import pytest

import lookalike
from lookalike import NewImage
from tests import pictures
from tests.servers import Deployment, Server, wait_until


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("apart"), apart=True) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def photos(apart):
    with lookalike.connect(apart.address) as client:
        collection = client.create_collection("photos", model="none")
        collection.add_many(NewImage(content, id) for id, content in pictures.families().items())
        yield collection


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_sessions_resume_after_a_restart(apart, photos, how):
    session = photos.start_session(image=pictures.picture(0), method="paper", limit=5)
    first = session.hits
    second = session.feedback([first[1].id])
    expected = session.feedback([second[2].id])
    session.undo()
    apart.stop(how)
    apart.start()
    with lookalike.connect(apart.address) as client:
        resumed = client.session(session.id)
        assert (resumed.hits, resumed.round, resumed.relevant) == (second, 2, [first[1].id])
        assert resumed.feedback([second[2].id]) == expected


def test_with_the_indexer_down_search_answers_and_says_so(apart, photos):
    fresh = photos.search("coarse")
    apart.servers["indexer"].kill()
    try:
        stale = photos.search("coarse")
    finally:
        apart.servers["indexer"].start()
    assert (stale, stale.stale, fresh.stale) == (fresh, True, False)


def test_with_the_indexer_down_no_answer_passes_for_fresh(apart, photos):
    wait_until(lambda: not photos.search("coarse").stale, 10)
    session = photos.start_session("coarse")
    session.feedback()
    apart.servers["indexer"].kill()
    try:
        for hits in (session.refresh(), session.undo(), session.feedback(), session.refresh()):
            assert hits.stale and [note.reason for note in hits.notes].count("STALE") == 1
        with lookalike.connect(apart.address, retry_for=0) as client:
            resumed = client.session(session.id)
            with pytest.raises(lookalike.UnavailableError, match="Recent changes may be missing"):
                list(resumed.scores())
    finally:
        apart.servers["indexer"].start()
    session.undo()
    wait_until(lambda: not session.refresh().stale, 10)


def test_an_error_names_the_service_that_is_down(apart, photos):
    apart.servers["extractor"].kill()
    try:
        with (
            lookalike.connect(apart.address, retry_for=0) as client,
            pytest.raises(lookalike.UnavailableError, match="extractor"),
        ):
            client.collection("photos").add(pictures.picture(1), "new")
    finally:
        apart.servers["extractor"].start()


def test_a_second_server_on_the_same_folder_is_refused(apart):
    second = subprocess.run(Server(apart.data).command, capture_output=True, text=True, timeout=60)
    assert second.returncode == 1
    assert "Another server is using" in second.stderr
