# Generated from ../aio/transport.py by `make generate`.
"""Carries requests to the services, and tries again while one is briefly away.

Trying again is safe because every write has a request id.
"""

import random
import secrets
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from typing import Any, Generic, Protocol, cast

import grpc
from google.protobuf.message import Message

from lookalike import errors, wire
from lookalike.wire import Response

from .primitives import Duplex, Lock, channels, close_channel, off_loop, sleep

REQUESTS_IN_FLIGHT = 4


def request_id() -> str:
    return secrets.token_urlsafe(16)


class Server(Protocol):
    def join(self) -> str:
        """Its address: HOST:PORT, or one for each service as "indexer=HOST:PORT,retrieval=..."."""

    def leave(self) -> None: ...


class Transport:
    def __init__(self, server: Server, token: str | None, timeout: float, retry_for: float) -> None:
        self._server = server
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._timeout = timeout
        self._retry_for = retry_for
        self._address = ""
        self._channels: dict[str, Any] = {}
        self._joining = Lock()
        self._has_answered = False
        self._closed = False

    def open(self) -> None:
        with self._joining:
            if self._closed:
                raise errors.PreconditionError("This client is closed. Make a new one.", "CLIENT_CLOSED")
            self._address = off_loop(self._server.join)

    def close(self) -> None:
        self._closed = True
        while self._channels:
            close_channel(self._channels.popitem()[1])
        off_loop(self._server.leave)

    def call(self, request: Message, response_type: type[Response]) -> Response:
        give_up_at = None
        while True:
            method = wire.bind((self._channel(response_type)).unary_unary, response_type)
            try:
                response: Response = method(request, timeout=self._timeout, metadata=self._metadata)
            except grpc.RpcError as error:
                give_up_at = self.recover(self.translate(error, response_type), give_up_at)
            else:
                self._has_answered = True
                return response

    def pages(self, request: Any, response_type: type[Response]) -> Iterator[Response]:
        while True:
            response: Any = self.call(request, response_type)
            yield response
            if not response.next_page_token:
                return
            request.page_token = response.next_page_token

    def receive_all(self, request: Message, response_type: type[Response]) -> Iterator[Response]:
        """The responses of a call that streams them, for however long that takes."""
        method = wire.bind((self._channel(response_type)).unary_stream, response_type)
        call = method(request, metadata=self._metadata)
        try:
            for response in call:
                yield response
        except grpc.RpcError as error:
            raise self.translate(error, response_type) from None
        finally:
            call.cancel()

    def stream(self, requests: Iterable[Message], response_type: type[Response]) -> Generator[Response, None]:
        """One response for each request, in order, with a few requests in flight."""
        conversation = Conversation(self, response_type)
        try:
            for request in requests:
                conversation.send(request)
                if len(conversation.unanswered) >= REQUESTS_IN_FLIGHT:
                    yield conversation.receive()
            while conversation.unanswered:
                yield conversation.receive()
        finally:
            conversation.close()

    def duplex(self, response_type: type[Message]) -> Duplex:
        channel = self._channel(response_type)
        return Duplex(wire.bind(channel.stream_stream, response_type), self._metadata)

    def translate(self, error: grpc.RpcError, response_type: type[Message]) -> errors.LookalikeError:
        return errors.from_rpc(error, self._address_of(response_type))

    def recover(self, error: errors.LookalikeError, give_up_at: float | None) -> float:
        """Waits before another try, or raises. A server that never answered is a wrong address: no wait."""
        if not isinstance(error, errors.UnavailableError) or not self._has_answered:
            raise error from None
        give_up_at = give_up_at or time.monotonic() + self._retry_for
        if time.monotonic() >= give_up_at:
            raise error from None
        sleep(random.uniform(0.05, 0.25))
        self.open()  # a local server that died is started again, on another port
        return give_up_at

    def _channel(self, response_type: type[Message]) -> Any:
        if self._closed or not self._address:
            self.open()
        address = self._address_of(response_type)
        if address not in self._channels:
            self._channels[address] = channels.insecure_channel(address, wire.CHANNEL_OPTIONS)
        return self._channels[address]

    def _address_of(self, response_type: type[Message]) -> str:
        if "=" not in self._address:
            return self._address
        service = wire.service_of(response_type)
        for entry in self._address.split(","):
            name, _, address = entry.strip().partition("=")
            if name == service:
                return address
        raise errors.InvalidInputError(f"The address {self._address!r} lacks {service}=HOST:PORT.")


class Conversation(Generic[Response]):
    """A stream that answers each request in order. If it drops, a new one gets what was not answered."""

    def __init__(self, transport: Transport, response_type: type[Response]) -> None:
        self.unanswered: deque[Message] = deque()
        self._transport = transport
        self._response_type = response_type
        self._duplex: Duplex | None = None

    def send(self, request: Message) -> None:
        duplex = self._connect()
        self.unanswered.append(request)
        duplex.send(request)

    def receive(self) -> Response:
        give_up_at = None
        while True:
            error: errors.LookalikeError = errors.UnavailableError("The server ended the stream.")
            try:
                response: Response | None = (self._connect()).receive()
            except grpc.RpcError as cause:
                response, error = None, self._transport.translate(cause, self._response_type)
            if response is not None:
                self.unanswered.popleft()
                return response
            self.close()
            give_up_at = self._transport.recover(error, give_up_at)

    def ask(self, request: Message) -> Response:
        """Sends one request and waits for its answer, raising the failure if that is one."""
        give_up_at = None
        while True:
            if self.unanswered:  # left by an interrupted call; its answer must not pass for this one's
                self.close()
                self.unanswered.clear()
            self.send(request)
            response: Any = self.receive()
            if not response.HasField("failure"):
                return cast(Response, response)
            give_up_at = self._transport.recover(errors.from_failure(response.failure), give_up_at)

    def close(self) -> None:
        if self._duplex:
            self._duplex.close()
            self._duplex = None

    def _connect(self) -> Duplex:
        if not self._duplex:
            self._duplex = self._transport.duplex(self._response_type)
            for request in self.unanswered:
                self._duplex.send(request)
        return self._duplex
