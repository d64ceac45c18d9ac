"""Runs services on one port, from start-up to drain."""

import asyncio
import logging
import resource
import signal
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path

import grpc
from filelock import FileLock, Timeout
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from lookalike import limits, wire
from lookalike.rendezvous import Rendezvous
from lookalike_services.runtime.errors import StartupError
from lookalike_services.runtime.handlers import handlers_for
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.service import Service
from lookalike_services.runtime.settings import Settings

log = logging.getLogger(__name__)

SERVER_OPTIONS = (
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),  # lets idle streams keep themselves alive
)
SERVING, NOT_SERVING = health_pb2.HealthCheckResponse.SERVING, health_pb2.HealthCheckResponse.NOT_SERVING


async def serve(settings: Settings, rendezvous: Rendezvous, kinds: Mapping[str, type[Service]]) -> None:
    # A replica keeps each of its columns open, and each stream is a socket.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (10_240 if most_files == resource.RLIM_INFINITY else most_files, most_files)
    )
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async with AsyncExitStack() as stack:
        folders = _occupy(settings, rendezvous, list(kinds), stack)
        server = grpc.aio.server(options=SERVER_OPTIONS)
        address = _listen(server, settings.listen)
        peers = Peers(_peer_addresses(settings, kinds, address))
        stack.push_async_callback(peers.close)

        services = {}
        for name, kind in kinds.items():
            services[name] = kind(settings, folders[name], peers)
            stack.callback(services[name].close)
            server.add_generic_rpc_handlers([handlers_for(wire.SERVICES[name], services[name])])
        stack.push_async_callback(asyncio.get_running_loop().shutdown_default_executor)
        status = await _add_standard_services(server, list(kinds))

        await server.start()
        log.info("serving %s at %s, with data in %s", ", ".join(kinds), address, rendezvous.data)
        if settings.service == "all":
            rendezvous.announce(address)
            stack.callback(rendezvous.address_file.unlink, missing_ok=True)
        async with asyncio.TaskGroup() as group:
            background = [group.create_task(_run(services, status))]
            if settings.on_demand:
                background.append(group.create_task(_stop_when_dismissed(rendezvous, stop)))
            await stop.wait()
            await status.enter_graceful_shutdown()
            for task in background:
                task.cancel()
            await server.stop(0 if settings.on_demand else settings.drain_seconds)
        await _cancel_other_tasks()


def _occupy(
    settings: Settings, rendezvous: Rendezvous, names: list[str], stack: AsyncExitStack
) -> dict[str, Path]:
    """Takes each service's folder for this process alone."""
    folders = {name: rendezvous.data / name for name in names}
    try:
        rendezvous.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        if settings.service == "all":
            rendezvous.occupy(settings.on_demand)
        for folder in folders.values():
            folder.mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(FileLock(folder / "server.lock", blocking=False))
    except Timeout:
        raise StartupError(
            f"Another server is using {rendezvous.data}. Stop it, or choose another --data."
        ) from None
    except OSError as error:
        raise StartupError(f"Cannot keep data in {rendezvous.data}: {error.strerror}.") from None
    return folders


def _listen(server: grpc.aio.Server, listen: str) -> str:
    """Binds the port, and returns the address at which this machine reaches it."""
    host, _, port = listen.rpartition(":")
    if not host or not port.isdigit() or int(port) > 65_535:
        raise StartupError(f"Cannot listen on {listen!r}: write HOST:PORT, such as 127.0.0.1:50051.")
    try:
        bound = server.add_insecure_port(listen)
    except RuntimeError:
        raise StartupError(
            f"Cannot listen on {listen}: the port is taken, or the host is not this one."
        ) from None
    return f"{'127.0.0.1' if host in ('0.0.0.0', '[::]') else host}:{bound}"


def _peer_addresses(settings: Settings, kinds: Mapping[str, type[Service]], own: str) -> dict[str, str]:
    addresses = {}
    for name in {peer for kind in kinds.values() for peer in kind.calls_on}:
        addresses[name] = getattr(settings, name) or (own if name in kinds else "")
        if not addresses[name]:
            raise StartupError(
                f"The {settings.service} service calls the {name} service: give --{name} HOST:PORT."
            )
    return addresses


async def _add_standard_services(server: grpc.aio.Server, names: list[str]) -> health.aio.HealthServicer:
    status = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    contracts = [wire.SERVICES[name].full_name for name in names]
    reflection.enable_server_reflection([*contracts, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    for name in ("", *contracts):
        await status.set(name, NOT_SERVING)
    return status


async def _run(services: Mapping[str, Service], status: health.aio.HealthServicer) -> None:
    async def prepare(name: str) -> None:
        await services[name].prepare()
        await status.set(wire.SERVICES[name].full_name, SERVING)

    await asyncio.gather(*map(prepare, services))
    await status.set("", SERVING)
    await asyncio.gather(*(service.keep_up() for service in services.values()))


async def _stop_when_dismissed(rendezvous: Rendezvous, stop: asyncio.Event) -> None:
    while not rendezvous.is_dismissed():  # noqa: ASYNC110 (a file lock cannot be awaited)
        await asyncio.sleep(0.1)
    stop.set()


async def _cancel_other_tasks() -> None:
    """Nothing may touch a store once it closes."""
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
