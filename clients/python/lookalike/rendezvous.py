"""How clients and a server meet in a data folder.

The server holds one file lock and each client holds another. The system drops a lock when its process
ends, however it ends, so neither side can be left waiting for one that is gone.
"""

import os
import secrets
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

from lookalike.arguments import expanded
from lookalike.errors import InvalidInputError, NotFoundError, UnavailableError, checking
from lookalike.security import read_secret

START_SECONDS = 300
POLL_SECONDS = 0.02
_NOT_INHERITED = {"LOOKALIKE_TOKENS"}  # meant for another server, it would lock this one's client out


def default_folder() -> Path:
    return platformdirs.user_data_path("lookalike", appauthor=False)


def _lock(path: Path) -> BaseFileLock:
    return FileLock(path, thread_local=False)


def _is_held(path: Path) -> bool:
    try:
        with _lock(path).acquire(blocking=False):
            return False
    except Timeout:
        return True


class Rendezvous:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.folder = data / "run"
        self.leases = self.folder / "clients"
        self.address_file = self.folder / "address"
        self.token_file = self.folder / "token"
        self.server_lock = self.folder / "server.lock"
        self.on_demand = self.folder / "on-demand"  # exists while a server that stops by itself is wanted
        self.log = self.folder / "server.log"

    def prepare(self) -> None:
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.leases.mkdir(exist_ok=True)

    def holds_data(self) -> bool:
        return any((self.data / store / "data.mdb").exists() for store in ("indexer", "session"))

    def door(self) -> BaseFileLock:
        """Held while a client arrives or leaves, and while the server decides to stop."""
        return _lock(self.folder / "door.lock")

    def occupy(self, on_demand: bool) -> None:
        """Makes this process the folder's one server for as long as this object lives, or raises Timeout."""
        self.prepare()
        self._occupied = _lock(self.server_lock)
        self._occupied.acquire(timeout=1)  # clients take it for an instant, to see whether it is free
        for leftover in (self.address_file, self.token_file, self.on_demand):
            leftover.unlink(missing_ok=True)
        if on_demand:
            self.on_demand.touch()

    def announce(self, address: str) -> None:
        draft = self.address_file.with_suffix(".new")
        draft.write_text(address)
        draft.replace(self.address_file)

    def has_clients(self) -> bool:
        for lease in self.leases.iterdir():
            if _is_held(lease):
                return True
            lease.unlink(missing_ok=True)
        return False

    def dismiss_if_idle(self) -> bool:
        """Whether an on-demand server is to stop. If so, no client will join it. Hold the door to ask."""
        if not self.on_demand.exists() or self.has_clients():
            return False
        self.address_file.unlink(missing_ok=True)
        self.on_demand.unlink()
        return True

    def has_new_server(self) -> bool:
        """Whether a server that was waiting for the lock has taken the place of a dismissed one."""
        return self.on_demand.exists() or self.address_file.exists()

    def is_dismissed(self) -> bool:
        """For an on-demand server. It looks for clients itself, since a killed one dismisses nobody."""
        with suppress(Timeout), self.door().acquire(blocking=False):
            self.dismiss_if_idle()
        return not self.on_demand.exists()


class LocalServer:
    """A client's hold on the server of a data folder, which it starts if there is none."""

    def __init__(self, data: str | os.PathLike[str] | None, may_create: bool = True) -> None:
        self._may_create = may_create
        self._place = Rendezvous(expanded(data or default_folder()).absolute())
        self._lease = _lock(self._place.leases / f"{secrets.token_hex(8)}.lock")
        self._process: subprocess.Popen[bytes] | None = None

    def join(self) -> str:
        """The server's address."""
        place = self._place
        with checking(f"the data folder {str(place.data)!r}"):
            str(place.data).encode()  # LMDB opens no other path
        try:
            if not self._may_create and not place.holds_data():
                message = (
                    f"Nothing has been indexed in {place.data}. Check the path and that its disk is mounted, "
                    "or begin with `lookalike index FOLDER`."
                )
                raise NotFoundError(message, "NO_DATA_FOLDER")
            place.prepare()
        except OSError as error:
            raise InvalidInputError(f"Cannot keep data in {place.data}: {error.strerror}.") from error
        with place.door():
            if not self._lease.is_locked:
                self._lease.acquire()
            started = None
            deadline = time.monotonic() + START_SECONDS
            while time.monotonic() < deadline:
                if _is_held(place.server_lock):
                    if place.address_file.exists():
                        return place.address_file.read_text()
                elif started is None:
                    started = self._process = self._start()
                elif started.poll() is not None:
                    cause = place.log.read_text(errors="replace").strip().rpartition("\n")[2]
                    raise UnavailableError(f"The server for {place.data} did not start: {cause}")
                time.sleep(POLL_SECONDS)
        raise UnavailableError(f"The server for {place.data} did not start in time. See {place.log}.")

    def owner_token(self, address: str) -> str | None:
        """None once the folder's server has moved, since anyone may have taken its old port."""
        token = read_secret(self._place.token_file)  # first, as a new server withdraws the old address first
        return token if read_secret(self._place.address_file) == address else None

    def leave(self) -> None:
        """The last client waits until a server that was started on demand is gone."""
        place = self._place
        if not self._lease.is_locked:
            return
        with place.door():
            self._lease.release()
            if not place.dismiss_if_idle():
                return
            while _is_held(place.server_lock) and not place.has_new_server():
                time.sleep(POLL_SECONDS)
        if self._process and not place.has_new_server():
            self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        if find_spec("lmdb") is None:
            raise UnavailableError(
                "A local server needs the `server` extra. Install lookalike[server], or connect to a server."
            )
        place = self._place
        place.address_file.unlink(missing_ok=True)
        command = [sys.executable, "-P", "-m", "lookalike_services.main", "--data", str(place.data)]
        with place.log.open("wb") as log:
            process = subprocess.Popen(
                [*command, "--listen", "127.0.0.1:0", "--on-demand"],
                env={name: value for name, value in os.environ.items() if name not in _NOT_INHERITED},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C in one client must not stop the others' server
            )
        threading.Thread(target=process.wait, daemon=True).start()  # reaps it, whenever it ends
        return process
