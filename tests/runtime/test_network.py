"""Safe defaults, and TLS."""

import subprocess

import pytest
import trustme

import lookalike
from lookalike import Tls, security
from tests.pictures import picture
from tests.servers import Server, free_address, is_serving, wait_until


def test_by_default_only_the_owner_has_the_token(deployment):
    address = deployment.servers["indexer"].address
    assert security.token_file_for(address).stat().st_mode & 0o077 == 0
    with lookalike.connect(address, token="lk_guess") as client, pytest.raises(lookalike.AuthenticationError):
        client.collections()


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
        assert security.credentials_for(address, None) is None
    for address in ("search.example:1", "127.0.0.1.example:1", "[::]:1"):
        assert security.credentials_for(address, None) is not None


def test_without_auth_no_token_is_needed(tmp_path):
    server = Server(tmp_path, "all", "--no-auth")
    server.start()
    try:
        assert not security.token_file_for(server.address).exists()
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
