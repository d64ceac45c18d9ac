"""The session service's servicer."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from pathlib import Path

from lookalike.v1 import session_pb2 as pb
from lookalike.v1.session_pb2_grpc import add_SessionServiceServicer_to_server
from lookalike_services.runtime.errors import ServiceError, invalid
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.service import Service
from lookalike_services.runtime.settings import Settings
from lookalike_services.runtime.stores import open_store
from lookalike_services.session import archive, tables
from lookalike_services.session.retention import Retention
from lookalike_services.session.rounds import Rounds


class Session(Service):
    register = add_SessionServiceServicer_to_server
    calls_on = ("indexer", "retrieval")

    def __init__(self, settings: Settings, folder: Path, peers: Peers) -> None:
        super().__init__(settings, folder, peers)
        self._store = open_store(settings, folder, tables.ALL)
        self._retention = Retention(self._store, settings)
        self._rounds = Rounds(self._store, self._retention, peers)

    async def upkeep(self, is_last: bool = False) -> None:
        if await self._store.sweep(self._retention.sweep, is_last=is_last):
            self.has_chores.set()

    def close(self) -> None:
        self._store.close()

    async def Converse(
        self, requests: AsyncIterator[pb.ConverseRequest]
    ) -> AsyncIterator[pb.ConverseResponse]:
        async for request in requests:
            try:
                yield pb.ConverseResponse(session=await self._act(request))
            except ServiceError as error:
                yield pb.ConverseResponse(failure=error.failure())

    async def _act(self, request: pb.ConverseRequest) -> pb.Session:
        match request.WhichOneof("action"):
            case "start":
                return (await self.StartSession(request.start)).session
            case "resume":
                return (await self.GetSession(request.resume)).session
            case "feedback":
                return (await self.GiveFeedback(request.feedback)).session
            case "undo":
                return (await self.UndoFeedback(request.undo)).session
        raise invalid("The request has no action. Set start, resume, feedback or undo.")

    async def StartSession(self, request: pb.StartSessionRequest) -> pb.StartSessionResponse:
        return await self._rounds.start(request)

    async def GetSession(self, request: pb.GetSessionRequest) -> pb.GetSessionResponse:
        return await self._rounds.get(request)

    async def TickImages(self, request: pb.TickImagesRequest) -> pb.TickImagesResponse:
        return await self._rounds.tick(request)

    async def SwitchMethod(self, request: pb.SwitchMethodRequest) -> pb.SwitchMethodResponse:
        return await self._rounds.switch(request)

    async def GiveFeedback(self, request: pb.GiveFeedbackRequest) -> pb.GiveFeedbackResponse:
        return await self._rounds.give_feedback(request)

    async def UndoFeedback(self, request: pb.UndoFeedbackRequest) -> pb.UndoFeedbackResponse:
        return await self._rounds.undo(request)

    def StreamScores(self, request: pb.StreamScoresRequest) -> AsyncIterator[pb.StreamScoresResponse]:
        return self._rounds.scores(request)

    async def SaveConcept(self, request: pb.SaveConceptRequest) -> pb.SaveConceptResponse:
        return await self._rounds.save_concept(request)

    async def ListSessions(self, request: pb.ListSessionsRequest) -> pb.ListSessionsResponse:
        return await self._rounds.list_page(request)

    async def DeleteSession(self, request: pb.DeleteSessionRequest) -> pb.DeleteSessionResponse:
        return await self._rounds.delete(request)

    async def DeleteAllSessions(self, request: pb.DeleteAllSessionsRequest) -> pb.DeleteAllSessionsResponse:
        response = await self._rounds.delete_all(request)
        self.has_chores.set()
        return response

    async def BackUpSessions(
        self, request: pb.BackUpSessionsRequest
    ) -> AsyncIterator[pb.BackUpSessionsResponse]:
        async with aclosing(self._store.back_up(archive.chunks)) as chunks:
            async for chunk in chunks:
                yield pb.BackUpSessionsResponse(chunk=chunk)

    async def RestoreSessions(
        self, requests: AsyncIterator[pb.RestoreSessionsRequest]
    ) -> pb.RestoreSessionsResponse:
        total = pb.RestoreSessionsResponse()
        async for request in requests:
            merge = partial(archive.merge, entries=archive.unpack(request.chunk), retention=self._retention)
            counts = await self._store.write(merge)
            total.session_count += counts.session_count
            total.newer_count += counts.newer_count
            total.expired_count += counts.expired_count
        return total
