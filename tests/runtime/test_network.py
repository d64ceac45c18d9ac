"""Safe defaults, and TLS."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
import trustme

import lookalike
from lookalike import Tls
from lookalike._connection.tls import credentials_for
from lookalike.protocol.tokens import token_file_for
from tests.pictures import picture
from tests.servers import Server, free_address, is_serving, wait_until


def test_by_default_only_the_owner_has_the_token(loopback_address):
    assert token_file_for(loopback_address).stat().st_mode & 0o077 == 0
    with (
        lookalike.connect(loopback_address, token="lk_guess") as client,
        pytest.raises(lookalike.AuthenticationError),
    ):
        client.collections()


@contextmanager
def impostor(address):
    """Stands for another account's listener. It refuses every call, and keeps the tokens that it is shown."""
    shown = []

    class Listener(grpc.GenericRpcHandler):
        def service(self, details):
            shown.append(dict(details.invocation_metadata).get("authorization"))
            return grpc.unary_unary_rpc_method_handler(
                lambda _, context: context.abort(grpc.StatusCode.UNAUTHENTICATED, "Who is it?")
            )

    server = grpc.server(ThreadPoolExecutor(1), [Listener()])
    try:
        server.add_insecure_port(address)
    except RuntimeError:
        pytest.skip(f"this machine has no {address}")
    server.start()
    try:
        yield shown
    finally:
        server.stop(0).wait()


@pytest.mark.parametrize("host", ["[::1]", "127.0.0.2"])
def test_the_owners_token_goes_to_no_other_loopback_address(loopback_address, host):
    port = loopback_address.rpartition(":")[2]
    with impostor(f"{host}:{port}") as shown:
        with lookalike.connect(f"localhost:{port}") as client:
            client.collections()
        assert shown == []
        with lookalike.connect(f"{host}:{port}") as client, pytest.raises(lookalike.AuthenticationError):
            client.collections()
        assert shown == [None]


def test_a_folders_new_token_does_not_go_to_its_old_port(tmp_path):
    old, new = Server(tmp_path), Server(tmp_path)
    old.start()
    with lookalike.local(tmp_path) as client:
        client.collections()
        old.stop()
        new.start()
        try:
            with impostor(old.address) as shown, pytest.raises(lookalike.AuthenticationError):
                time.sleep(1.5)  # the channel's longest back-off, so that it reconnects to the old port
                client.collections()
            token = token_file_for(new.address).read_text()
            assert shown and f"Bearer {token}" not in shown
        finally:
            new.stop()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--listen", "0.0.0.0:0"], "could be read on the way"),
        (["--listen", "0.0.0.0:0", "--plaintext", "--no-auth"], "only on loopback"),
        (["--tls-cert", "absent.pem", "--tls-key", "absent.pem"], "Cannot read the TLS file"),
        (["--tokens", "absent"], "token add"),
    ],
    ids=range(4),
)
def test_an_unsafe_server_does_not_start(tmp_path, flags, complaint):
    result = subprocess.run(
        Server(tmp_path, "indexer", *flags).command, capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 1
    assert complaint in result.stderr


def test_a_token_is_sent_in_the_clear_only_on_loopback():
    for address in ("127.0.0.1:1", "localhost:1", "[::1]:1", "dns:///localhost:1"):
        assert credentials_for(address, None) is None
    for address in ("search.example:1", "127.0.0.1.example:1", "[::]:1"):
        assert credentials_for(address, None) is not None


def test_without_auth_no_token_is_needed(tmp_path):
    server = Server(tmp_path, "all", "--no-auth")
    server.start()
    try:
        assert not token_file_for(server.address).exists()
        with lookalike.connect(server.address) as client:
            assert client.create_collection("photos", model="none").search("fine") == []
    finally:
        server.stop()


def test_mutual_tls_lets_in_only_certified_clients(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = {"server": authority.issue_cert("localhost"), "client": authority.issue_cert("client.example")}
    for name, certificate in (issued | {"stranger": trustme.CA().issue_cert("client.example")}).items():
        certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / f"{name}.pem")
    health, ca, own = free_address(), tmp_path / "ca.pem", tmp_path / "server.pem"
    flags = [
        "--tls-cert",
        own,
        "--tls-key",
        own,
        "--tls-ca",
        ca,
        "--require-client-cert",
        "--health-listen",
        health,
    ]
    server = Server(tmp_path / "data", "all", *flags)
    server.launch()
    try:
        wait_until(lambda: is_serving(health), seconds=60)
        address = server.address.replace("127.0.0.1", "localhost")
        with lookalike.connect(address, tls=Tls(ca, *[tmp_path / "client.pem"] * 2)) as client:
            photos = client.create_collection("photos", model="none")
            photos.add(picture(0), "a")
            assert photos.start_session(image=picture(0)).hits[0].id == "a"
        for tls in (
            False,
            Tls(ca),
            Tls(ca, *[tmp_path / "stranger.pem"] * 2),
            Tls(None, *[tmp_path / "client.pem"] * 2),
        ):
            with lookalike.connect(address, tls=tls) as client, pytest.raises(lookalike.UnavailableError):
                client.collections()
    finally:
        server.stop()
