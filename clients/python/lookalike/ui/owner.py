"""Which account is at the other end of a loopback connection. Only Linux says."""

import os
import socket
import sys
from pathlib import Path

SOCKETS = Path("/proc/net/tcp")
_ESTABLISHED = "01"  # a socket that is closing is listed as root's, whoever had it

Address = tuple[str, int]


def can_tell() -> bool:
    return os.access(SOCKETS, os.R_OK)


def is_own(client: Address, server: Address) -> bool:
    """Whether the client's socket belongs to the account that runs this process."""
    if not can_tell():
        return False
    wanted = [_listed(client), _listed(server), _ESTABLISHED]
    with SOCKETS.open() as table:
        return any(row[1:4] == wanted and int(row[7]) == os.geteuid() for row in map(str.split, table))


def _listed(address: Address) -> str:
    host, port = address
    return f"{int.from_bytes(socket.inet_aton(host), sys.byteorder):08X}:{port:04X}"
