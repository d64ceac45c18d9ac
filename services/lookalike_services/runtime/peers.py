"""Calls from one service to another, whether or not they share a process."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

import grpc
from google.protobuf.message import Message

from lookalike import wire
from lookalike.wire import Response
from lookalike_services.runtime import calls, telemetry
from lookalike_services.runtime.authentication import forwarding_header
from lookalike_services.runtime.errors import ServiceError
from lookalike_services.runtime.handlers import REQUEST_ID_HEADER

LONGEST_CALL_SECONDS = 600.0


class Peers:
    """With `home`, a call goes to that session replica, on behalf of the caller being served."""

    def __init__(
        self, addresses: Mapping[str, str], token: str, credentials: grpc.ChannelCredentials | None
    ) -> None:
        self._addresses = addresses
        self._authorization = ("authorization", f"Bearer {token}")
        self._credentials = credentials
        self._channels: dict[str, grpc.aio.Channel] = {}
        self._methods: dict[tuple[str, type[Message]], Any] = {}

    async def call(
        self,
        request: Message,
        response_type: type[Response],
        seconds: float = LONGEST_CALL_SECONDS,
        *,
        home: str = "",
    ) -> Response:
        """Passes on the deadline of the call being served, and raises the peer's error as this service's."""
        service = wire.service_of(response_type)
        key = (home or self._addresses[service], response_type)
        if key not in self._methods:
            self._methods[key] = wire.bind(self._channel(key[0]).unary_unary, response_type)
        timeout = calls.current.get().seconds_left(seconds)
        try:
            response: Response = await self._methods[key](
                request, timeout=timeout, metadata=self._headers(home)
            )
        except grpc.aio.AioRpcError as error:
            raise _translate(error, service) from None
        return response

    async def receive_all(
        self, request: Message, response_type: type[Response], *, home: str = ""
    ) -> AsyncIterator[Response]:
        """The responses of a call that streams them. It lasts as long as the call being served."""
        service = wire.service_of(response_type)
        method = wire.bind(self._channel(home or self._addresses[service]).unary_stream, response_type)
        call = method(request, metadata=self._headers(home))
        try:
            async for response in call:
                yield response
        except grpc.aio.AioRpcError as error:
            raise _translate(error, service) from None
        finally:
            call.cancel()

    async def send_all(
        self, requests: Iterable[Message], response_type: type[Response], *, home: str = ""
    ) -> Response:
        """The response of a call that streams its requests."""
        service = wire.service_of(response_type)
        method = wire.bind(self._channel(home or self._addresses[service]).stream_unary, response_type)
        try:
            response: Response = await method(iter(requests), metadata=self._headers(home))
        except grpc.aio.AioRpcError as error:
            raise _translate(error, service) from None
        return response

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    def _channel(self, address: str) -> grpc.aio.Channel:
        if address not in self._channels:
            credentials = None if address.startswith("unix:") else self._credentials
            self._channels[address] = wire.open_channel(grpc.aio, address, credentials)
        return self._channels[address]

    def _headers(self, home: str) -> tuple[tuple[str, str], ...]:
        call = calls.current.get()
        forwarding = [forwarding_header(call)] if home else []
        return (
            self._authorization,
            (REQUEST_ID_HEADER, call.request_id),
            *forwarding,
            *telemetry.trace_headers(),
        )


def _translate(error: grpc.aio.AioRpcError, service: str) -> ServiceError:
    code = error.code()
    if code == grpc.StatusCode.UNAUTHENTICATED:  # no fault of this call's own token
        message = f"The {service} service refuses the service token. Give all services the same one."
        return ServiceError(grpc.StatusCode.UNAVAILABLE, "SERVICE_UNAVAILABLE", message)
    if reason := wire.reason_of(error):
        return ServiceError(code, reason, error.details() or "")
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return ServiceError(code, code.name, f"The {service} service did not answer in time. Try again.")
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
        message = f"The {service} service is down or cannot be reached. Try again shortly."
        return ServiceError(grpc.StatusCode.UNAVAILABLE, "SERVICE_UNAVAILABLE", message)
    return ServiceError(code, code.name, f"The {service} service failed: {error.details()}")
