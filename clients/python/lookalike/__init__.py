"""Find the image you mean: by words, by example, and by ticking the results that are right.

This is the blocking client. `lookalike.aio` has the same names for asyncio.
"""

from lookalike.blocking.client import Client, connect, local
from lookalike.blocking.collection import Collection
from lookalike.blocking.session import Session
from lookalike.errors import (
    AlreadyExistsError,
    DeadlineExceededError,
    InvalidInputError,
    LookalikeError,
    NotFoundError,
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
    Report,
    SessionInfo,
)
from lookalike.uploads import NewImage

__all__ = [
    "AlreadyExistsError",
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
    "PreconditionError",
    "Query",
    "QueryError",
    "Report",
    "Session",
    "SessionInfo",
    "StaleRoundError",
    "UnavailableError",
    "UnreadableImageError",
    "connect",
    "local",
]
