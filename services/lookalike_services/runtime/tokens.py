"""The tokens file: one line of JSON for each token, with its hash and never the token itself."""

import hashlib
import logging
import secrets
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lookalike_services.runtime.access import Caller, Role
from lookalike_services.runtime.errors import StartupError

log = logging.getLogger(__name__)


def new_token() -> str:
    return f"lk_{secrets.token_hex(24)}"


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Grant(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt "collections" must not mean all of them

    user: str = Field(pattern=r"^[^\x00-\x1f]{1,200}$")
    role: Role = "write"
    collections: tuple[str, ...] | None = None
    for_users: bool = False
    sha256: str = Field(pattern="^[0-9a-f]{64}$")

    def caller(self) -> Caller:
        return Caller(self.user, self.role, self.collections, self.for_users)


def read_lines(file: Path) -> list[tuple[str, Grant | None]]:
    """Each line, with its grant unless it is blank or a comment."""
    try:
        lines = file.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise StartupError(
            f"Cannot read the tokens in {file}: {error}. `token add` makes the file."
        ) from None
    read = []
    for number, line in enumerate(lines, 1):
        try:
            read.append((line, None if line.lstrip()[:1] in ("", "#") else Grant.model_validate_json(line)))
        except ValidationError as error:
            problem = error.errors()[0]
            field = f"{problem['loc'][0]}: " if problem["loc"] else ""
            raise StartupError(f"Cannot read line {number} of {file}: {field}{problem['msg']}.") from None
    return read


class TokenFile:
    """Follows the file, so that a token is added or revoked without a restart."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._stamp = self._read_stamp()
        self._callers = self._read()

    def caller_of(self, token_hash: str) -> Caller | None:
        if (stamp := self._read_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._callers = self._read()
            except StartupError as error:  # the edit may have been a revocation
                self._callers = {}
                log.error("no token is accepted until the file is mended. %s", error)
        return self._callers.get(token_hash)

    def _read(self) -> dict[str, Caller]:
        return {grant.sha256: grant.caller() for _, grant in read_lines(self._file) if grant}

    def _read_stamp(self) -> tuple[int, ...]:
        try:
            status = self._file.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
