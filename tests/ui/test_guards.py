"""Who may use the page."""

import base64
import json
import os
import subprocess
import sys

import pytest

import lookalike
from lookalike.ui.owner import can_tell
from tests import pictures
from tests.servers import Deployment
from tests.ui.pages import Ui

AS_ANOTHER_ACCOUNT = """
import encodings.idna, http.client, os, sys
os.setuid(65534)
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("GET", sys.argv[2])
print(connection.getresponse().status)
"""


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_neither_read_nor_drive_it(ui, owner, headers):
    before = owner.sessions()
    search = json.dumps({"collection": "tiles", "words": "red"})
    assert ui.request(f"/api/start?key={ui.key}", search, headers).status == 403
    assert ui.request(f"/api/overview?key={ui.key}", headers=headers).status == 403
    assert ui.request("/", headers=headers).status == 403
    assert owner.sessions() == before


def test_it_loads_nothing_from_elsewhere_and_cannot_be_framed(ui):
    policy = ui.request("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


@pytest.mark.skipif(not can_tell() or os.geteuid() != 0, reason="only root can be another account")
def test_another_account_needs_the_key(ui):
    def status(path):
        command = [sys.executable, "-c", AS_ANOTHER_ACCOUNT, str(ui.port), path]
        return int(subprocess.check_output(command))

    assert ui.request("/api/overview").status == 200
    assert status("/api/overview") == 403
    assert status("/api/overview?key=wrong") == 403
    assert status(f"/api/overview?key={ui.key}") == 200


def test_it_opens_no_file_that_a_request_names(ui, tmp_path):
    file = tmp_path / "private.png"
    file.write_bytes(pictures.picture(1))
    for picture in (str(file), base64.b64encode(bytes(file)).decode()):
        ui.post("start", 400, collection="tiles", picture=picture)
    ui.get("thumbnail", 404, collection="tiles", id=file)
    assert ui.request("/../app.py").status == 404


def test_it_has_only_the_rights_of_its_token(tmp_path):
    def token(user, *rights):
        command = [sys.executable, "-m", "lookalike_services.main", "token", "add", user, *rights]
        return subprocess.check_output([*command, "--tokens", tmp_path / "tokens"], text=True).strip()

    admin, kiosk = token("admin", "--role", "admin"), token("kiosk", "--role", "read", "--collection", "open")
    with Deployment(tmp_path / "data", flags=("--tokens", str(tmp_path / "tokens"))) as server:
        with lookalike.connect(server.address, token=admin) as client:
            for name in ("open", "closed"):
                client.create_collection(name, model="none").add(pictures.picture(1), "one")
            private = client.collection("open").start_session("fine")
        with Ui("--server", server.address, env={"LOOKALIKE_TOKEN": kiosk}) as ui:
            assert [info["name"] for info in ui.get("overview")["collections"]] == ["open"]
            assert ui.get("thumbnail", collection="open", id="one").startswith(b"\xff\xd8")
            ui.get("thumbnail", 403, collection="closed", id="one")
            ui.get("resume", 404, id=private.id)
