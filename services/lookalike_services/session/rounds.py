"""Answers a user's calls at their home: asks retrieval for each page, and stores it before showing it."""

from collections.abc import AsyncIterator, Callable, Collection
from functools import partial

from lookalike import limits
from lookalike.v1 import common_pb2, retrieval_pb2
from lookalike.v1 import session_pb2 as pb
from lookalike.v1.storage_pb2 import StoredRound
from lookalike_services.runtime import paging
from lookalike_services.runtime.errors import check_limit, unmet
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.store import Store, Transaction, ticket_of
from lookalike_services.session import marks
from lookalike_services.session.history import Owner
from lookalike_services.session.retention import Retention


class Rounds:
    def __init__(self, store: Store, retention: Retention, peers: Peers) -> None:
        self._store = store
        self._retention = retention
        self._peers = peers

    async def start(self, request: pb.StartSessionRequest) -> pb.StartSessionResponse:
        check_limit(request.search.limit, limits.SESSION_PAGE, "images on a session's page")
        owner, ticket = self._owner(), ticket_of(request)
        if applied := self._recall(ticket):
            return pb.StartSessionResponse(session=await self._resume(applied))
        known = marks.at_start(request)
        check_limit(len(marks.everything(known)), limits.SESSION_MARKS, "marks in one session")
        first = retrieval_pb2.StepRequest(
            search=request.search, marks=known, required_ids=sorted(marks.everything(known))
        )
        step = await self._peers.call(first, retrieval_pb2.StepResponse)
        start = partial(owner.start, query=step.resolved, first=_round(step, known))
        session = await self._commit(ticket, start, step, known)
        return pb.StartSessionResponse(session=session)

    async def get(self, request: pb.GetSessionRequest) -> pb.GetSessionResponse:
        return pb.GetSessionResponse(session=await self._resume(request.session_id))

    async def give_feedback(self, request: pb.GiveFeedbackRequest) -> pb.GiveFeedbackResponse:
        check_limit(
            len(request.relevant) + len(request.irrelevant), limits.SESSION_MARKS, "marks in one session"
        )
        owner, ticket = self._owner(), ticket_of(request)
        if applied := self._recall(ticket):
            return pb.GiveFeedbackResponse(session=await self._resume(applied))
        with self._store.reading() as transaction:
            past = owner.open(transaction, request.session_id)
            past.expect(request.revision)
            query, rounds = past.query(), past.rounds()
        check_limit(len(rounds) + 1, limits.SESSION_ROUNDS, "rounds in one session")

        page = [hit.image.id for hit in rounds[-1].page.hits]
        earlier = marks.combine(round.new_marks for round in rounds)
        new = marks.changes(request, page, earlier)
        now = marks.combine([earlier, new])
        check_limit(len(marks.everything(now)), limits.SESSION_MARKS, "marks in one session")
        never_shown = marks.everything(new) - marks.everything(earlier) - set(page)
        step = await self._peers.call(
            retrieval_pb2.StepRequest(
                resolved=query, marks=now, database=rounds[-1].database, required_ids=sorted(never_shown)
            ),
            retrieval_pb2.StepResponse,
        )

        def advance(transaction: Transaction) -> pb.SessionSummary:
            present = owner.open(transaction, request.session_id)
            return present.advance(request.revision, _round(step, new), len(now.relevant))

        return pb.GiveFeedbackResponse(session=await self._commit(ticket, advance, step, now))

    async def undo(self, request: pb.UndoFeedbackRequest) -> pb.UndoFeedbackResponse:
        owner = self._owner()

        def undo(transaction: Transaction) -> pb.SessionSummary:
            return owner.open(transaction, request.session_id).undo(request.revision)

        await self._store.write_once(ticket_of(request), pb.SessionSummary, undo)
        return pb.UndoFeedbackResponse(session=await self._resume(request.session_id))

    async def scores(self, request: pb.StreamScoresRequest) -> AsyncIterator[pb.StreamScoresResponse]:
        with self._store.reading() as transaction:
            past = self._owner().open(transaction, request.session_id)
            query, rounds = past.query(), past.rounds()
        if query.search.method != retrieval_pb2.METHOD_ADAPTIVE:
            raise unmet(
                "NOTHING_LEARNED", "The papers' methods score no whole collection. Use an adaptive session."
            )
        scoring = retrieval_pb2.ScoreImagesRequest(
            resolved=query, marks=marks.combine(round.new_marks for round in rounds)
        )
        async for response in self._peers.receive_all(scoring, retrieval_pb2.ScoreImagesResponse):
            yield pb.StreamScoresResponse(scores=response.scores)

    async def list_page(self, request: pb.ListSessionsRequest) -> pb.ListSessionsResponse:
        with self._store.reading() as transaction:
            entries = self._owner().summaries(transaction, paging.start_after(request))
            page, token = paging.take(request, entries)
        return pb.ListSessionsResponse(
            sessions=map(pb.SessionSummary.FromString, page), next_page_token=token
        )

    async def delete(self, request: pb.DeleteSessionRequest) -> pb.DeleteSessionResponse:
        owner = self._owner()

        def delete(transaction: Transaction) -> pb.DeleteSessionResponse:
            owner.open(transaction, request.session_id).delete()
            return pb.DeleteSessionResponse()

        return await self._store.write_once(ticket_of(request), pb.DeleteSessionResponse, delete)

    async def delete_all(self, request: pb.DeleteAllSessionsRequest) -> pb.DeleteAllSessionsResponse:
        owner = self._owner()

        def delete(transaction: Transaction) -> pb.DeleteAllSessionsResponse:
            return pb.DeleteAllSessionsResponse(deleted_count=owner.delete_all(transaction))

        return await self._store.write_once(ticket_of(request), pb.DeleteAllSessionsResponse, delete)

    def _owner(self) -> Owner:
        return Owner(self._retention)

    def _recall(self, ticket: bytes | None) -> str | None:
        """The session that this very request has already changed, if any."""
        with self._store.reading() as transaction:
            outcome = transaction.recall(ticket)
        return None if outcome is None else pb.SessionSummary.FromString(outcome).id

    async def _commit(
        self,
        ticket: bytes | None,
        change: Callable[[Transaction], pb.SessionSummary],
        step: retrieval_pb2.StepResponse,
        all_marks: retrieval_pb2.Marks,
    ) -> pb.Session:
        """Stores a step's page and presents it, unless a retry of the same request got there first."""
        applied: list[pb.SessionSummary] = []

        def apply(transaction: Transaction) -> pb.SessionSummary:
            applied.append(change(transaction))
            return pb.SessionSummary(id=applied[0].id)

        outcome = await self._store.write_once(ticket, pb.SessionSummary, apply)
        if not applied:
            return await self._resume(outcome.id)
        return _present(applied[0], step.page, step.finished, all_marks, set(step.deleted_ids))

    async def _resume(self, id: str) -> pb.Session:
        """The stored page, with its images as they are now, less those that its filter now bars."""
        with self._store.reading() as transaction:
            past = self._owner().open(transaction, id)
            query, rounds = past.query(), past.rounds()
        page, all_marks = rounds[-1].page, marks.combine(round.new_marks for round in rounds)
        ids = {*all_marks.relevant, *all_marks.irrelevant, *(hit.image.id for hit in page.hits)}
        request = retrieval_pb2.FindImagesRequest(
            collection=query.search.collection,
            collection_identity=query.collection_identity,
            ids=ids,
            search=query.search,
        )
        response = await self._peers.call(request, retrieval_pb2.FindImagesResponse)
        found, barred = {image.id: image for image in response.images}, set(response.barred_ids)
        if response.HasField("stale") and not page.stale:
            page.stale = True
            page.notes.append(response.stale)
        for position in reversed(range(len(page.hits))):
            image = found.get(page.hits[position].image.id)
            if image and image.id not in barred:
                page.hits[position].image.CopyFrom(image)
            else:
                del page.hits[position]
        return _present(past.summary, page, rounds[-1].finished, all_marks, ids - found.keys())


def _round(step: retrieval_pb2.StepResponse, new_marks: retrieval_pb2.Marks) -> StoredRound:
    round = StoredRound(new_marks=new_marks, page=step.page, database=step.database, finished=step.finished)
    for hit in round.page.hits:
        hit.image.CopyFrom(common_pb2.Image(id=hit.image.id))
    return round


def _present(
    summary: pb.SessionSummary,
    page: retrieval_pb2.SearchResponse,
    finished: bool,
    all_marks: retrieval_pb2.Marks,
    deleted: Collection[str],
) -> pb.Session:
    return pb.Session(
        summary=summary,
        page=page,
        relevant=[id for id in all_marks.relevant if id not in deleted],
        irrelevant=[id for id in all_marks.irrelevant if id not in deleted],
        finished=finished,
    )
