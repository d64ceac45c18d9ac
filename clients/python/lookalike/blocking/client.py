# Generated from ../aio/client.py by `make generate`.
"""The entry points, and the calls that belong to no one collection."""

import os
from contextlib import closing
from dataclasses import dataclass
from typing import Self

from lookalike.downloads import ModelProgress, Printer
from lookalike.errors import LookalikeError, checking
from lookalike.results import CollectionInfo, SessionInfo
from lookalike.v1 import indexer_pb2, retrieval_pb2, session_pb2

from .collection import Collection
from .session import Session
from .transport import Transport, request_id

TIMEOUT_SECONDS = 120.0
RETRY_SECONDS = 20.0


class Client:
    """A connection to lookalike, from `connect` or `local`. Close it, or use it as a context manager."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def __enter__(self) -> Self:
        self._transport.open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def create_collection(
        self,
        name: str,
        *,
        model: str | None = None,
        exist_ok: bool = False,
        progress: ModelProgress | None = None,
    ) -> Collection:
        """Makes a collection, by default with the model "siglip". "none" needs no download.

        A model's first use downloads it, for however long that takes, and shows that on standard error or
        tells `progress`. With `exist_ok`, an existing collection is returned, unless `model` names another
        than it has.
        """
        with checking(f"the collection {name!r}"):
            request = indexer_pb2.CreateCollectionRequest(
                request_id=request_id(), name=name, model=model, exist_ok=exist_ok
            )
        if model != "none":
            with closing(Printer()) as printer:
                self._prepare_model(request, progress or printer)
        response = self._transport.call(request, indexer_pb2.CreateCollectionResponse)
        return Collection(self._transport, response.collection)

    def _prepare_model(self, wanted: indexer_pb2.CreateCollectionRequest, show: ModelProgress) -> None:
        request, give_up_at = indexer_pb2.PrepareModelRequest(collection=wanted), None
        while True:
            try:
                for news in self._transport.receive_all(request, indexer_pb2.PrepareModelResponse):
                    show(news.progress.step, news.progress.done_bytes, news.progress.total_bytes)
                return
            except LookalikeError as error:
                give_up_at = self._transport.recover(error, give_up_at)

    def collection(self, name: str) -> Collection:
        with checking(f"the collection {name!r}"):
            request = indexer_pb2.GetCollectionRequest(collection=name)
        response = self._transport.call(request, indexer_pb2.GetCollectionResponse)
        return Collection(self._transport, response.collection)

    def collections(self) -> list[CollectionInfo]:
        pages = self._transport.pages(
            indexer_pb2.ListCollectionsRequest(), indexer_pb2.ListCollectionsResponse
        )
        return [CollectionInfo.read(collection) for page in pages for collection in page.collections]

    def delete_collection(self, name: str) -> None:
        with checking(f"the collection {name!r}"):
            request = indexer_pb2.DeleteCollectionRequest(request_id=request_id(), collection=name)
        self._transport.call(request, indexer_pb2.DeleteCollectionResponse)

    def session(self, id: str) -> Session:
        """Resumes a session at its current page."""
        with checking(f"the session id {id!r}"):
            request = session_pb2.GetSessionRequest(session_id=id)
        response = self._transport.call(request, session_pb2.GetSessionResponse)
        return Session(self._transport, response.session)

    def sessions(self) -> list[SessionInfo]:
        """This user's sessions, newest first."""
        pages = self._transport.pages(session_pb2.ListSessionsRequest(), session_pb2.ListSessionsResponse)
        return [SessionInfo.read(summary) for page in pages for summary in page.sessions]

    def terms(self) -> list[str]:
        """The words that queries are made of."""
        response = self._transport.call(retrieval_pb2.ListTermsRequest(), retrieval_pb2.ListTermsResponse)
        return list(response.terms)


@dataclass(frozen=True)
class _RemoteServer:
    address: str

    def join(self) -> str:
        return self.address

    def leave(self) -> None:
        pass


def connect(
    address: str = "127.0.0.1:50051",
    *,
    token: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    retry_for: float = RETRY_SECONDS,
) -> Client:
    """A client of a running server.

    `address` is HOST:PORT, or "indexer=HOST:PORT,retrieval=HOST:PORT,session=HOST:PORT" for services that
    run apart. A call may take `timeout` seconds, and is tried again for `retry_for` seconds while a server
    that has answered before is away.
    """
    return Client(Transport(_RemoteServer(address), token, timeout, retry_for))


def local(data: str | os.PathLike[str] | None = None, *, timeout: float = TIMEOUT_SECONDS) -> Client:
    """A client of the server on a data folder, by default the user's own.

    If none runs there, one is started, and it stops with its last client.
    """
    from lookalike.rendezvous import LocalServer  # here, so that `connect` does not pay for its imports

    return Client(Transport(LocalServer(data), None, timeout, RETRY_SECONDS))
