"""Turns a servicer's plain methods into gRPC handlers, with rights, admission, errors and telemetry."""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

import grpc
from google.protobuf import any_pb2, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from lookalike_services.runtime import calls, telemetry
from lookalike_services.runtime.access import Caller
from lookalike_services.runtime.admission import Admission
from lookalike_services.runtime.authentication import Authenticator
from lookalike_services.runtime.errors import ServiceError

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]
REQUEST_ID_HEADER = "x-request-id"
STALL_SECONDS = 1.0
_REQUEST_ID = re.compile(r"[\w.-]{1,64}")


class Doorman(grpc.GenericRpcHandler):
    """Comes before all other handlers, and turns a stranger away before its message is read."""

    def __init__(self, authenticator: Authenticator) -> None:
        self._authenticator = authenticator

    def service(self, handler_call_details: Any) -> Any:
        if handler_call_details.method.startswith("/grpc.health.v1.Health/"):
            return None
        try:
            self._authenticator.identify(dict(handler_call_details.invocation_metadata or ()))
        except ServiceError as error:
            refusal = error
        else:
            return None

        async def refuse(_requests: Any, context: Context) -> None:
            telemetry.CALLS.labels("", "", refusal.code.name).inc()
            await _abort(context, refusal)

        return grpc.stream_stream_rpc_method_handler(refuse)


def handlers_for(
    contract: ServiceDescriptor, servicer: object, authenticator: Authenticator, admission: Admission
) -> grpc.GenericRpcHandler:
    handlers = {
        method.name: _Method(method, getattr(servicer, method.name), authenticator, admission).handler()
        for method in contract.methods
    }
    return grpc.method_handlers_generic_handler(contract.full_name, handlers)


@dataclass(frozen=True)
class _Method:
    descriptor: MethodDescriptor
    answer: Callable[[Any], Any]
    authenticator: Authenticator
    admission: Admission

    def handler(self) -> Any:
        make, behaviour = {
            (False, False): (grpc.unary_unary_rpc_method_handler, self._unary),
            (True, False): (grpc.stream_unary_rpc_method_handler, self._unary),
            (False, True): (grpc.unary_stream_rpc_method_handler, self._listing),
            (True, True): (grpc.stream_stream_rpc_method_handler, self._conversation),
        }[self.descriptor.client_streaming, self.descriptor.server_streaming]
        request, response = map(
            message_factory.GetMessageClass, (self.descriptor.input_type, self.descriptor.output_type)
        )
        return make(behaviour, request.FromString, response.SerializeToString)

    async def _unary(self, request: Any, context: Context) -> Any:
        async with self._serving(context):
            began = self._begin(None if self.descriptor.client_streaming else request)
            try:
                return await self.answer(request)
            finally:
                self._end(began)

    async def _listing(self, request: Message, context: Context) -> None:
        async with self._serving(context):
            began = self._begin(request)
            try:
                async with aclosing(self.answer(request)) as responses:
                    async for response in responses:
                        await self._write(context, response)
            finally:
                self._end(began)

    async def _conversation(self, requests: AsyncIterator[Message], context: Context) -> None:
        """Each request has one response. The stream counts as work only while it owes one."""
        name, owed, began = self.descriptor.name, 0, 0.0
        reply: Any = message_factory.GetMessageClass(self.descriptor.output_type)

        async def admitted() -> AsyncIterator[Message]:
            nonlocal owed, began
            async for request in requests:
                caller = self._caller_now(context)
                caller.require_request(name, request)
                calls.current.set(replace(calls.current.get(), caller=caller))
                if not owed or self.admission.is_draining:
                    try:
                        began = self._begin(None)
                    except ServiceError as error:
                        if error.reason != "OVERLOADED" or "failure" not in reply.DESCRIPTOR.fields_by_name:
                            raise
                        telemetry.CALLS.labels(self.admission.service, name, error.code.name).inc()
                        await context.write(reply(failure=error.failure()))
                        continue
                owed += 1
                yield request

        async with self._serving(context):
            try:
                with self.admission.stream():
                    async with aclosing(self.answer(admitted())) as responses:
                        async for response in responses:
                            await self._write(context, response)
                            owed -= 1
                            if not owed:
                                self._end(began)
            finally:
                if owed:
                    self._end(began)

    async def _write(self, context: Context, response: Message) -> None:
        """A reader may take its time, but holds no slot meanwhile, and must keep a valid token."""
        writing = asyncio.ensure_future(context.write(response))
        try:
            await asyncio.wait([writing], timeout=STALL_SECONDS)
            if not writing.done():
                with self.admission.stalled(self.descriptor.name, calls.current.get()):
                    while not (await asyncio.wait([writing], timeout=STALL_SECONDS))[0]:
                        self._caller_now(context)
            writing.result()
        finally:
            writing.cancel()

    def _caller_now(self, context: Context) -> Caller:
        """Its token may have been revoked since the stream was opened."""
        return self.authenticator.identify(dict(context.invocation_metadata() or ())).caller

    def _begin(self, request: Message | None) -> float:
        call = calls.current.get()
        if request is not None:
            call.caller.require_request(self.descriptor.name, request)
        self.admission.enter(self.descriptor.name, call)
        return time.monotonic()

    def _end(self, began: float) -> None:
        self.admission.leave(self.descriptor.name)
        telemetry.SECONDS.labels(self.admission.service, self.descriptor.name).observe(
            time.monotonic() - began
        )

    @asynccontextmanager
    async def _serving(self, context: Context) -> AsyncIterator[None]:
        name, headers, began = (
            self.descriptor.name,
            dict(context.invocation_metadata() or ()),
            time.monotonic(),
        )
        code, failure = grpc.StatusCode.OK, None
        with telemetry.span(self.descriptor.full_name, headers) as span:
            try:
                call = self._identify(headers, context.time_remaining())
                calls.current.set(call)
                call.caller.require_method(name)
                yield
            except asyncio.CancelledError:
                code = grpc.StatusCode.CANCELLED
                raise
            except ServiceError as error:
                code, failure = error.code, error
            except Exception:
                code = grpc.StatusCode.CANCELLED if context.done() else grpc.StatusCode.INTERNAL
                if not context.done():  # else the caller left, and a write to it failed
                    log.exception("%s failed", name)
                    message = f"The {self.admission.service} service failed unexpectedly. Its log says why"
                    failure = ServiceError(
                        code, "INTERNAL", f"{message}, under {calls.current.get().request_id}."
                    )
            finally:
                self._record(code, failure, time.monotonic() - began)
            if failure:
                telemetry.mark_failed(span, code.name)
                await _abort(context, failure)

    def _identify(self, headers: dict[str, Any], seconds_left: float | None) -> calls.Call:
        given = headers.get(REQUEST_ID_HEADER, "")
        return replace(
            self.authenticator.identify(headers),
            deadline=None if seconds_left is None else time.monotonic() + seconds_left,
            request_id=given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8),
        )

    def _record(self, code: grpc.StatusCode, failure: ServiceError | None, seconds: float) -> None:
        telemetry.CALLS.labels(self.admission.service, self.descriptor.name, code.name).inc()
        # Refusals under overload are counted, not logged: there may be thousands a second.
        level = logging.INFO if failure and failure.reason != "OVERLOADED" else logging.DEBUG
        if log.isEnabledFor(level):
            fields = {"method": self.descriptor.name, "code": code.name, "seconds": round(seconds, 4)}
            fields |= {"user": calls.current.get().caller.user} | (
                {"reason": failure.reason} if failure else {}
            )
            log.log(level, "call", extra={"fields": fields})


async def _abort(context: Context, error: ServiceError) -> None:
    detail = any_pb2.Any()
    detail.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="lookalike"))
    status = rpc_status.to_status(
        status_pb2.Status(code=error.code.value[0], message=str(error), details=[detail])
    )
    await context.abort(status.code, status.details, status.trailing_metadata)
