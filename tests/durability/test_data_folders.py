import subprocess

import pytest

from lookalike_services.runtime.store import FORMAT
from tests.durability.replicas import found
from tests.pictures import picture
from tests.servers import SERVICES, Server, free_address


def refusal(data, service):
    peers = [part for name in SERVICES[:3] for part in (f"--{name}", free_address())]
    command = Server(data, service, *peers).command
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    return ended.stderr


@pytest.mark.parametrize("service", ["indexer", "session"])
def test_a_store_of_a_newer_format_is_refused_untouched(tmp_path, service):
    files = {"format": b"%d\n" % (FORMAT + 1), "data.mdb": b"what a later release keeps"}
    (folder := tmp_path / service).mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    assert f"has format {FORMAT + 1}" in refusal(tmp_path, service)
    assert {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "server.lock"} == files


@pytest.mark.parametrize("service", ["indexer", "retrieval", "session"])
def test_a_second_service_on_one_folder_is_refused_and_harms_nothing(apart, photos, service):
    session = photos.start_session("fine", limit=3)
    assert "Another server is using" in refusal(apart.data, service)
    photos.add(picture(0), "new")
    assert found(photos) == photos.ids()
    session.feedback("new")
    assert (session.round, session.relevant) == (2, ["new"])
