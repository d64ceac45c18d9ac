# Generated from ../aio/client.py by `make generate`.
"""The calls that belong to no one collection."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import Self

from lookalike.downloads import ModelProgress, Printer
from lookalike.errors import InvalidInputError, checking
from lookalike.results import CollectionInfo, Restored, SessionInfo
from lookalike.v1 import indexer_pb2, retrieval_pb2, session_pb2

from . import backups
from .collection import Collection
from .session import Session
from .transport import Transport, request_id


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

    def for_user(self, name: str) -> "Client":
        """This connection, acting for one of your service's end users, who has sessions of their own."""
        if not isinstance(name, str) or not name:
            raise InvalidInputError(f"An end user's name must be text, and not empty: got {name!r}.")
        return Client(replace(self._transport, end_user=name))

    def create_collection(
        self,
        name: str,
        *,
        model: str | None = None,
        exist_ok: bool = False,
        progress: ModelProgress | None = None,
    ) -> Collection:
        """Makes a collection, by default with the model "siglip2". "none" needs no download.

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
        request = indexer_pb2.PrepareModelRequest(collection=wanted)
        for news in self._transport.receive_all(request, indexer_pb2.PrepareModelResponse):
            show(news.progress.step, news.progress.done_bytes, news.progress.total_bytes)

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

    def swap_collection(self, name: str, replacement: str) -> Collection:
        """Puts the collection `replacement` under `name` in one step, and returns it.

        The old one is kept, under the name `replacement`: delete it, or swap again to go back.
        """
        with checking(f"the collections {name!r} and {replacement!r}"):
            request = indexer_pb2.SwapCollectionRequest(
                request_id=request_id(), collection=name, replacement=replacement
            )
        response = self._transport.call(request, indexer_pb2.SwapCollectionResponse)
        return Collection(self._transport, response.collection)

    def backup(
        self, path: str | os.PathLike[str], *, sessions_only: bool = False, replica: str | None = None
    ) -> int:
        """Saves all collections and every user's sessions while they stay in use. Returns the file's size.

        With `replica`, the address of a session replica, it saves that one's sessions and nothing else.
        """
        return backups.back_up(self._transport, path, sessions_only, replica)

    def restore(
        self,
        path: str | os.PathLike[str],
        *,
        replace: bool = False,
        only: str | Iterable[str] | None = None,
        sessions_only: bool = False,
    ) -> Restored:
        """Brings back a backup, or `only` some of its collections and no sessions.

        Nothing changes if the file is damaged, or if one of its collections exists and `replace` is not set.
        """
        return backups.restore(self._transport, path, replace, only, sessions_only)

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

    def delete_sessions(self) -> int:
        """Deletes all of this user's sessions, and returns how many there were."""
        request = session_pb2.DeleteAllSessionsRequest(request_id=request_id())
        return (self._transport.call(request, session_pb2.DeleteAllSessionsResponse)).deleted_count

    def terms(self) -> list[str]:
        """The words that queries are made of."""
        response = self._transport.call(retrieval_pb2.ListTermsRequest(), retrieval_pb2.ListTermsResponse)
        return list(response.terms)
