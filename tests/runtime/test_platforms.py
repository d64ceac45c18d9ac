"""Machines that are less generous than a developer's."""

import os
import socketserver
import subprocess
import sys
import threading

import pytest

import lookalike
from tests.pictures import picture
from tests.servers import Server

KERNEL = """
from lookalike_services.core.kernel import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_server_runs_in_the_address_space_of_a_raspberry_pi(tmp_path):
    server = Server(tmp_path)
    server.command = ["sh", "-c", f'ulimit -v {512 << 20} && exec "$@"', "sh", *server.command]
    server.start()
    try:
        with lookalike.connect(server.address) as client:
            photos = client.create_collection("photos", model="none")
            photos.add(picture(0), "a")
            assert photos.start_session("fine").hits[0].id == "a"
    finally:
        server.stop()


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_of_compiled_loops_is_made_anew(tmp_path, damaged):
    (tmp_path / "loop.py").write_text(KERNEL)

    def run():
        return python(tmp_path / "loop.py", NUMBA_CACHE_DIR=str(tmp_path / "cache")).stdout

    assert run() == "42 0\n"
    next((tmp_path / "cache").rglob(damaged)).write_bytes(b"")
    assert (run(), run()) == ("42 0\n", "42 1\n")


def test_loops_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "loop.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()  # files in place of folders, since permissions do not stop root
    nowhere = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(tmp_path / "loop.py"))
    assert [python(tmp_path / "loop.py", **nowhere).stdout for _ in range(2)] == ["42 0\n"] * 2


def test_only_a_remote_server_is_reached_through_a_proxy(loopback_address):
    asked = []

    class Refusal(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().split()[:2])
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refusal) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
        variables = {"grpc_proxy": f"http://127.0.0.1:{proxy.server_address[1]}", "no_grpc_proxy": "none"}
        try:
            assert (
                python("-m", "lookalike", "--server", loopback_address, "collections", **variables).returncode
                == 0
            )
            assert asked == []
            python("-m", "lookalike", "--server", "search.invalid:443", "collections", **variables)
        finally:
            proxy.shutdown()
    assert asked[0] == [b"CONNECT", b"search.invalid:443"]
