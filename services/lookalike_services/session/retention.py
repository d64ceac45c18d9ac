"""How long sessions are kept, and how many of one user's."""

import time
from dataclasses import dataclass
from itertools import islice, takewhile

from grpc import StatusCode

from lookalike.v1.session_pb2 import SessionSummary
from lookalike_services.runtime.errors import ServiceError
from lookalike_services.runtime.store import Transaction, number_key
from lookalike_services.session import tables
from lookalike_services.session.tables import TIME_BYTES, USER_BYTES

SWEEP_SESSIONS = 200  # deleted in one transaction, so that rounds get their turn


@dataclass(frozen=True)
class Retention:
    days: float
    quota: int

    def has_expired(self, summary: SessionSummary) -> bool:
        return summary.update_time.ToMicroseconds() < self._cutoff()

    def sweep(self, transaction: Transaction) -> int:
        """Deletes some expired sessions, reading no further than the first that is not."""
        cutoff = number_key(self._cutoff())
        expired = takewhile(lambda entry: entry[0] < cutoff, transaction.scan(tables.CHANGES))
        keys = [key[TIME_BYTES:] for key, _ in islice(expired, SWEEP_SESSIONS)]
        for key in keys:
            tables.delete_session(transaction, key[:USER_BYTES], key[USER_BYTES:])
        return len(keys)

    def make_room(self, transaction: Transaction, user: bytes) -> None:
        """Leaves room for one more session. A search page starts one for every search, and those may go."""
        while tables.session_count(transaction, user) >= self.quota:
            if self.sweep(transaction):
                continue
            oldest = next(transaction.scan(tables.UNJUDGED, user), None)
            if oldest is None:
                message = (
                    f"You have reached the limit of {self.quota:,} sessions, and each of them holds marks. "
                    "Delete some, or ask the operator to raise --sessions-per-user."
                )
                raise ServiceError(StatusCode.RESOURCE_EXHAUSTED, "TOO_MANY_SESSIONS", message)
            tables.delete_session(transaction, user, oldest[0][TIME_BYTES:])

    def _cutoff(self) -> int:
        return max(0, int((time.time() - self.days * 86_400) * 1e6))
