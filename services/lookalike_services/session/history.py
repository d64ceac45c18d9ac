"""Sessions in LMDB. Every key starts with a hash of the user, so no look-up can reach another's."""

import hashlib
import re
import secrets
import time
from collections.abc import Iterator

from grpc import StatusCode

from lookalike.v1.retrieval_pb2 import ResolvedQuery
from lookalike.v1.session_pb2 import SessionSummary
from lookalike.v1.storage_pb2 import StoredRound
from lookalike_services.runtime.errors import ServiceError, not_found, quoted, unmet
from lookalike_services.runtime.store import Transaction, number_key

SUMMARIES = "summaries"  # user, session id: SessionSummary
QUERIES = "queries"  # user, session id: ResolvedQuery
ROUNDS = "rounds"  # user, session id, round: StoredRound
TABLES = (SUMMARIES, QUERIES, ROUNDS)

_ID = re.compile("[0-9a-f]{24}")


def _user_key(user: str) -> bytes:
    return hashlib.sha256(user.encode()).digest()[:16]


def summaries(transaction: Transaction, user: str, after: bytes) -> Iterator[tuple[bytes, bytes]]:
    return transaction.scan(SUMMARIES, _user_key(user), after)


def start(transaction: Transaction, user: str, query: ResolvedQuery, first: StoredRound) -> SessionSummary:
    countdown = (1 << 56) - time.time_ns() // 1000  # so that the newest session has the lowest key
    search = query.search
    summary = SessionSummary(
        id=f"{countdown:014x}{secrets.token_hex(5)}",
        collection=search.collection,
        method=search.method,
        understood=first.page.understood,
        round=1,
        revision=1,
    )
    summary.create_time.GetCurrentTime()
    summary.update_time.CopyFrom(summary.create_time)
    key = _user_key(user) + summary.id.encode()
    transaction.put(SUMMARIES, key, summary)
    transaction.put(QUERIES, key, query)
    transaction.put(ROUNDS, key + number_key(1), first)
    return summary


class History:
    """One session's query and rounds, within one transaction."""

    def __init__(self, transaction: Transaction, user: str, id: str) -> None:
        self._transaction = transaction
        self._key = _user_key(user) + id.encode()
        summary = transaction.load(SUMMARIES, self._key, SessionSummary) if _ID.fullmatch(id) else None
        if summary is None:
            raise not_found("SESSION_NOT_FOUND", f"You have no session {quoted(id)}. Start a new one.")
        self.summary = summary

    def query(self) -> ResolvedQuery:
        return ResolvedQuery.FromString(self._transaction.require(QUERIES, self._key))

    def rounds(self) -> list[StoredRound]:
        return [StoredRound.FromString(packed) for _, packed in self._transaction.scan(ROUNDS, self._key)]

    def expect(self, revision: int) -> None:
        if revision != self.summary.revision:
            message = (
                f"This answers revision {revision} of the session, which is now at revision "
                f"{self.summary.revision} (round {self.summary.round}). "
                "Nothing was changed. Fetch its current page."
            )
            raise ServiceError(StatusCode.ABORTED, "STALE_ROUND", message)

    def advance(self, revision: int, round: StoredRound, relevant_count: int) -> SessionSummary:
        self.expect(revision)
        self.summary.round += 1
        self.summary.relevant_counts.append(relevant_count)
        self._transaction.put(ROUNDS, self._key + number_key(self.summary.round), round)
        return self._save()

    def undo(self, revision: int) -> SessionSummary:
        self.expect(revision)
        if self.summary.round == 1:
            raise unmet("NOTHING_TO_UNDO", "The session is on its first page, so there is nothing to undo.")
        self._transaction.delete(ROUNDS, self._key + number_key(self.summary.round))
        self.summary.round -= 1
        self.summary.relevant_counts.pop()
        return self._save()

    def delete(self) -> None:
        for table in TABLES:
            self._transaction.delete_under(table, self._key)

    def _save(self) -> SessionSummary:
        self.summary.revision += 1
        self.summary.update_time.GetCurrentTime()
        self._transaction.put(SUMMARIES, self._key, self.summary)
        return self.summary
