# Generated from ../aio/connecting.py by `make generate`.
"""The two ways to get a client."""

import os
from dataclasses import dataclass

from lookalike import security

from .client import Client
from .link import Link
from .transport import Transport

TIMEOUT_SECONDS = 120.0
RETRY_SECONDS = 20.0


@dataclass(frozen=True)
class _RunningServer:
    address: str

    def join(self) -> str:
        return self.address

    def owner_token(self, address: str) -> str | None:
        return (
            security.read_secret(security.token_file_for(address)) if security.is_loopback(address) else None
        )

    def leave(self) -> None:
        pass


def connect(
    address: str = "127.0.0.1:50051",
    *,
    token: str | None = None,
    tls: security.Tls | bool | None = None,
    timeout: float = TIMEOUT_SECONDS,
    retry_for: float = RETRY_SECONDS,
) -> Client:
    """A client of a running server.

    `address` is HOST:PORT, or "indexer=HOST:PORT,retrieval=HOST:PORT,session=HOST:PORT" for services that
    run apart. `token` defaults to the one that your own server on this machine made, and then to
    LOOKALIKE_TOKEN. `tls` defaults to on, except on loopback. A call may take `timeout` seconds, and is
    tried again for `retry_for` seconds while a server is overloaded or briefly away.
    """
    return Client(Transport(Link(_RunningServer(address), token, tls), timeout, retry_for))


def local(
    data: str | os.PathLike[str] | None = None,
    *,
    create: bool = True,
    token: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> Client:
    """A client of the server on a data folder, by default the user's own.

    If none runs there, one is started, and it stops with its last client. With `create=False`, a folder that
    holds no data yet is refused. A `token` is needed only if the server was started with a tokens file.
    """
    from lookalike.rendezvous import LocalServer  # here, so that `connect` does not pay for its imports

    return Client(Transport(Link(LocalServer(data, create), token, tls=False), timeout, RETRY_SECONDS))
