"""Find the image you mean: by words, by example, and by ticking the results that are right.

This is the blocking client. `lookalike.aio` has the same names for asyncio.
"""

from lookalike.blocking.client import Client
from lookalike.blocking.collection import Collection
from lookalike.blocking.connecting import connect, local
from lookalike.blocking.session import Session
from lookalike.errors import (
    AlreadyExistsError,
    AuthenticationError,
    DeadlineExceededError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    OverloadedError,
    PermissionDeniedError,
    PreconditionError,
    QueryError,
    StaleRoundError,
    UnavailableError,
    UnreadableImageError,
)
from lookalike.queries import Query
from lookalike.results import (
    CollectionInfo,
    Duplicates,
    Failure,
    Hit,
    Hits,
    Image,
    Needed,
    Note,
    Report,
    Restored,
    SessionInfo,
)
from lookalike.security import Tls
from lookalike.uploads import NewImage

__all__ = [
    "AlreadyExistsError",
    "AuthenticationError",
    "Client",
    "Collection",
    "CollectionInfo",
    "DeadlineExceededError",
    "Duplicates",
    "Failure",
    "Hit",
    "Hits",
    "Image",
    "InvalidInputError",
    "LookalikeError",
    "Needed",
    "NewImage",
    "NotFoundError",
    "Note",
    "OverloadedError",
    "PermissionDeniedError",
    "PreconditionError",
    "Query",
    "QueryError",
    "Report",
    "Restored",
    "Session",
    "SessionInfo",
    "StaleRoundError",
    "Tls",
    "UnavailableError",
    "UnreadableImageError",
    "connect",
    "local",
]
