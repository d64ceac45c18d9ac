"""Calls from one service to another, whether or not they share a process."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

import grpc
from google.protobuf.message import Message

from lookalike import wire
from lookalike.wire import Response
from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError

LONGEST_CALL_SECONDS = 600.0


class Peers:
    def __init__(self, addresses: Mapping[str, str]) -> None:
        self._addresses = addresses
        self._channels = {
            address: grpc.aio.insecure_channel(address, wire.CHANNEL_OPTIONS)
            for address in set(addresses.values())
        }
        self._methods: dict[type[Message], Any] = {}

    async def call(
        self, request: Message, response_type: type[Response], seconds: float = LONGEST_CALL_SECONDS
    ) -> Response:
        """Passes on the deadline of the call being served, and raises the peer's error as this service's."""
        service = wire.service_of(response_type)
        if response_type not in self._methods:
            channel = self._channels[self._addresses[service]]
            self._methods[response_type] = wire.bind(channel.unary_unary, response_type)
        try:
            response: Response = await self._methods[response_type](
                request, timeout=calls.current.get().seconds_left(seconds)
            )
        except grpc.aio.AioRpcError as error:
            raise _translate(error, service) from None
        return response

    async def receive_all(self, request: Message, response_type: type[Response]) -> AsyncIterator[Response]:
        """The responses of a call that streams them. It lasts as long as the call being served."""
        service = wire.service_of(response_type)
        call = wire.bind(self._channels[self._addresses[service]].unary_stream, response_type)(request)
        try:
            async for response in call:
                yield response
        except grpc.aio.AioRpcError as error:
            raise _translate(error, service) from None
        finally:
            call.cancel()

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()


def _translate(error: grpc.aio.AioRpcError, service: str) -> ServiceError:
    code = error.code()
    if reason := wire.reason_of(error):
        return ServiceError(code, reason, error.details() or "")
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return ServiceError(code, code.name, f"The {service} service did not answer in time. Try again.")
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        message = f"The {service} service is down or cannot be reached. Try again shortly."
        return ServiceError(grpc.StatusCode.UNAVAILABLE, "SERVICE_UNAVAILABLE", message)
    return ServiceError(code, code.name, f"The {service} service failed: {error.details()}")
