"""How a message finds its gRPC method, for the SDK and the services alike."""

from typing import Any, TypeVar

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from lookalike.v1 import extractor_pb2, indexer_pb2, retrieval_pb2, session_pb2

Response = TypeVar("Response", bound=Message)

SERVICES: dict[str, ServiceDescriptor] = {
    "extractor": extractor_pb2.DESCRIPTOR.services_by_name["ExtractorService"],
    "indexer": indexer_pb2.DESCRIPTOR.services_by_name["IndexerService"],
    "retrieval": retrieval_pb2.DESCRIPTOR.services_by_name["RetrievalService"],
    "session": session_pb2.DESCRIPTOR.services_by_name["SessionService"],
}

CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),  # a search may ask for any number of hits
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.use_local_subchannel_pool", 1),  # a new channel must not inherit an old one's back-off
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),  # a restarted pod has a new address
    ("grpc.keepalive_time_ms", 30_000),
)


def pinned(address: str) -> str:
    """`localhost` names two addresses, and another account may listen on the other. So it means this one."""
    host, _, port = address.removeprefix("dns:///").rpartition(":")
    return f"127.0.0.1:{port}" if host == "localhost" else address


def open_channel(flavour: Any, address: str, credentials: Any, may_use_proxy: bool = False) -> Any:
    """`flavour` is `grpc` or `grpc.aio`. Left alone, gRPC would send even loopback calls to $http_proxy."""
    target, options = pinned(address), list[tuple[str, Any]](CHANNEL_OPTIONS)
    options.append(("grpc.enable_http_proxy", int(may_use_proxy)))
    if target != address:  # a certificate is still checked against the name
        options.append(("grpc.default_authority", address.removeprefix("dns:///")))
    if credentials is None:
        return flavour.insecure_channel(target, options)
    return flavour.secure_channel(target, credentials, options)


def path_of(method: MethodDescriptor) -> str:
    return f"/{method.containing_service.full_name}/{method.name}"


# Every method has a response type of its own, so that type is enough to name it.
_ROUTES = {
    method.output_type.full_name: (name, path_of(method))
    for name, service in SERVICES.items()
    for method in service.methods
}


def service_of(response_type: type[Message]) -> str:
    return _ROUTES[response_type.DESCRIPTOR.full_name][0]


def bind(channel_method: Any, response_type: type[Message]) -> Any:
    """The callable for a method, given a channel's `unary_unary` or one of its streaming siblings."""
    path = _ROUTES[response_type.DESCRIPTOR.full_name][1]
    return channel_method(path, _serialise, response_type.FromString)


def _serialise(request: Message) -> bytes:
    return request.SerializeToString()


def reason_of(error: Any) -> str:
    """The stable reason in a failed call's details, or "" if the failure did not come from a service."""
    from google.rpc import error_details_pb2, status_pb2  # here, since most commands never fail

    info = error_details_pb2.ErrorInfo()
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(info)
    return str(info.reason)
