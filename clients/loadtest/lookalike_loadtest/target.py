"""The collection under load, and all that a run adds to it."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from lookalike import Client, Collection, NewImage, NotFoundError, PreconditionError
from lookalike_loadtest import inputs

EXAMPLES = 2000


class Target:
    def __init__(self, collection: Collection) -> None:
        self.has_model = collection.model != "none"
        self.examples = [image.id for image in islice(collection.images(), EXAMPLES)]
        if not self.examples:
            raise PreconditionError(f"The collection {collection.name!r} is empty. Add images, or omit -c.")
        self.popular_words = inputs.POPULAR_PHRASES if self.has_model else inputs.TEXTURE_QUERIES
        self.prefix = f"load-{secrets.token_hex(6)}-"
        self.images: list[str] = []
        """Every id that was sent: a write that failed may still have been applied."""
        self.removable: deque[str] = deque()
        self.sessions: set[str] = set()

    def new_id(self) -> str:
        self.images.append(f"{self.prefix}{len(self.images)}")
        return self.images[-1]


@contextmanager
def filled_collection(client: Client, model: str | None, count: int) -> Iterator[str]:
    """Yields the name of a scratch collection of drawings."""
    collection = client.create_collection(f"load-{secrets.token_hex(6)}", model=model)
    try:
        report = collection.add_many(NewImage(inputs.drawing(seed), str(seed)) for seed in range(count))
        if report.failed:
            raise PreconditionError(f"Cannot fill a scratch collection: {report.failed[0].reason}")
        yield collection.name
    finally:
        client.delete_collection(collection.name)


@contextmanager
def borrowed(client: Client, name: str) -> Iterator[Target]:
    """Warms a collection up, and afterwards removes what the run added."""
    collection = client.collection(name)
    target = Target(collection)
    collection.search(image=inputs.new_picture())
    for words in target.popular_words:
        collection.search(words, limit=1)
    try:
        yield target
    finally:
        collection.delete(target.images)
        for id in target.sessions:
            with suppress(NotFoundError):
                client.session(id).delete()
