import os
import secrets
import subprocess
import sys

import pytest

from lookalike.evaluation.scratch import scratch_collection
from tests.evaluation.pictures import write_classes


@pytest.fixture
def start(server_address, tmp_path):
    """Starts `lookalike` in a scratch folder, as a client of the test server."""

    def start(*arguments, env=None, **streams):
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("LOOKALIKE_") or name == "LOOKALIKE_PLAINTEXT"
        }
        return subprocess.Popen(
            [sys.executable, "-m", "lookalike", *map(str, arguments)],
            cwd=tmp_path,
            env=inherited | {"LOOKALIKE_SERVER": server_address} | (env or {}),
            errors="surrogateescape",
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams,
        )

    return start


@pytest.fixture
def run(start):
    """Runs `lookalike` to its end, and checks its exit status."""

    def run(*arguments, status=0, typed="", **options):
        with start(*arguments, **options) as process:
            output, errors = process.communicate(typed, timeout=300)
        assert "Traceback" not in errors, errors
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    return run


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("stripes"), red=6, green=6, blue=6)


@pytest.fixture(scope="module")
def stripes(client, folder):
    with scratch_collection(client, "none") as collection:
        collection.add_folder(folder)
        yield collection


@pytest.fixture
def name(client):
    """A name for a collection that the test may make."""
    name = f"cli-{secrets.token_hex(4)}"
    yield name
    if name in [info.name for info in client.collections()]:
        client.delete_collection(name)
