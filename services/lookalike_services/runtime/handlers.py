"""Turns a servicer's plain methods into gRPC handlers, with errors translated in one place."""

import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from google.protobuf import any_pb2, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from lookalike_services.runtime import calls
from lookalike_services.runtime.errors import ServiceError

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]


def handlers_for(service: ServiceDescriptor, servicer: object) -> grpc.GenericRpcHandler:
    handlers = {method.name: _handler(method, getattr(servicer, method.name)) for method in service.methods}
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


def _handler(method: MethodDescriptor, answer: Callable[[Any], Any]) -> Any:
    async def unary(request: Message, context: Context) -> Any:
        async with _serving(method, context):
            return await answer(request)

    async def stream(requests: AsyncIterator[Message], context: Context) -> None:
        async with _serving(method, context), aclosing(answer(requests)) as responses:
            async for response in responses:
                await context.write(response)

    parse = message_factory.GetMessageClass(method.input_type).FromString
    serialise = message_factory.GetMessageClass(method.output_type).SerializeToString
    if method.server_streaming:
        make = (
            grpc.stream_stream_rpc_method_handler
            if method.client_streaming
            else grpc.unary_stream_rpc_method_handler
        )
        return make(stream, parse, serialise)
    make = (
        grpc.stream_unary_rpc_method_handler
        if method.client_streaming
        else grpc.unary_unary_rpc_method_handler
    )
    return make(unary, parse, serialise)


@asynccontextmanager
async def _serving(method: MethodDescriptor, context: Context) -> AsyncIterator[None]:
    left = context.time_remaining()
    calls.current.set(calls.Call(deadline=None if left is None else time.monotonic() + left))
    try:
        yield
    except ServiceError as error:
        await _abort(context, error)
    except Exception:
        if context.done():
            return  # the caller left, and a write to it failed
        log.exception("%s failed", method.name)
        message = f"{method.containing_service.name} failed unexpectedly in {method.name}. Its log says why."
        await _abort(context, ServiceError(grpc.StatusCode.INTERNAL, "INTERNAL", message))


async def _abort(context: Context, error: ServiceError) -> None:
    detail = any_pb2.Any()
    detail.Pack(error_details_pb2.ErrorInfo(reason=error.reason, domain="lookalike"))
    status = rpc_status.to_status(
        status_pb2.Status(code=error.code.value[0], message=str(error), details=[detail])
    )
    await context.abort(status.code, status.details, status.trailing_metadata)
