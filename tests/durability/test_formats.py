import json
import tarfile

import pytest

import lookalike
from tests import pictures
from tests.durability.make_store import ARCHIVES, contents
from tests.durability.replicas import found
from tests.servers import Server

RELEASED_FORMATS = [1]


@pytest.mark.parametrize("format", RELEASED_FORMATS)
def test_the_store_of_every_released_format_opens_with_all_its_content(tmp_path, format):
    with tarfile.open(ARCHIVES / f"format-{format}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    expected = json.loads((tmp_path / "expected.json").read_text())
    server = Server(tmp_path, "all", "--session-days", "10000")
    server.start()
    try:
        with lookalike.connect(server.address) as client:
            assert contents(client) == expected["contents"]
            photos, (info,) = client.collection("photos"), client.sessions()
            assert (len(photos), info.round) == (8, 2)
            assert found(photos) == photos.ids()
            assert photos.search(image=pictures.picture(0))[0].id == "upload"

            session = client.session(info.id)
            session.feedback(session.hits[0].id)
            assert session.round == 3
            session.undo()
            assert [hit.id for hit in session.undo()] == expected["first_page"]
            photos.add(pictures.picture(1), "new")
            assert "new" in found(photos)
    finally:
        server.stop()
