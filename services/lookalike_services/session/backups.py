"""Gathers a backup from the replicas, and deals one out to them."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial

from grpc import StatusCode

from lookalike.v1 import session_pb2 as pb
from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError, not_found, quoted
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.store import Store
from lookalike_services.session import archive
from lookalike_services.session.archive import Entry
from lookalike_services.session.homes import Homes, not_home
from lookalike_services.session.retention import Retention


async def send(peers: Peers, home: str, entries: list[Entry]) -> pb.RestoreSessionsResponse | None:
    """Has a replica store sessions. None if it is down, or no longer their home."""
    request = pb.RestoreSessionsRequest(chunk=archive.pack(entries))
    try:
        return await peers.send_all([request], pb.RestoreSessionsResponse, home=home)
    except ServiceError as error:
        if error.code != StatusCode.UNAVAILABLE:
            raise
    return None


class Backups:
    def __init__(self, store: Store, retention: Retention, homes: Homes, peers: Peers) -> None:
        self._store = store
        self._retention = retention
        self._homes = homes
        self._peers = peers

    async def back_up(self, request: pb.BackUpSessionsRequest) -> AsyncIterator[pb.BackUpSessionsResponse]:
        for replica in await self._sources(request.replica):
            if replica == self._homes.here:
                async with aclosing(self._store.back_up(archive.chunks)) as chunks:
                    async for packed in chunks:
                        yield pb.BackUpSessionsResponse(chunk=packed)
            else:
                async for chunk in self._peers.receive_all(request, pb.BackUpSessionsResponse, home=replica):
                    yield chunk

    async def restore(self, requests: AsyncIterator[pb.RestoreSessionsRequest]) -> pb.RestoreSessionsResponse:
        total = pb.RestoreSessionsResponse()
        async for request in requests:
            for home, entries in (await self._by_home(archive.unpack(request.chunk))).items():
                counts = await self._deliver(home, entries)
                total.session_count += counts.session_count
                total.newer_count += counts.newer_count
                total.expired_count += counts.expired_count
        return total

    async def _sources(self, wanted: str) -> list[str]:
        if calls.current.get().forwarded:
            return [self._homes.here]
        known = await self._homes.replicas() if self._homes.here else [""]
        if wanted and wanted not in known:  # the server calls no address on a client's word alone
            message = (
                f"No session replica that advertises {quoted(wanted)} is anyone's home, so it has nothing "
                f"to back up. Name none for all of them. Known replicas: {', '.join(known) or 'none'}."
            )
            raise not_found("REPLICA_NOT_FOUND", message)
        return [wanted] if wanted else known

    async def _by_home(self, entries: list[Entry]) -> dict[str, list[Entry]]:
        homes = dict.fromkeys((entry.user for entry in entries), "")
        if self._homes.here:
            for user in homes:
                homes[user] = await self._homes.look_up(user) or await self._homes.claim(user)
        if calls.current.get().forwarded and not all(
            "" != home == self._homes.here for home in homes.values()
        ):
            raise not_home()
        groups = defaultdict(list)
        for entry in entries:
            groups[homes[entry.user]].append(entry)
        return groups

    async def _deliver(self, home: str, entries: list[Entry]) -> pb.RestoreSessionsResponse:
        is_elsewhere = home != self._homes.here
        if is_elsewhere and (counts := await send(self._peers, home, entries)) is not None:
            return counts
        counts = await self._store.write(partial(archive.merge, entries=entries, retention=self._retention))
        if is_elsewhere:
            await self._homes.move_here({entry.user for entry in entries})
        return counts
