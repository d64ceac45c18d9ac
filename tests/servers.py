"""Real servers on free loopback ports, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

import lookalike
from lookalike.protocol.tokens import read_secret, token_file_for

SERVICES = ("extractor", "indexer", "retrieval", "session")
SERVICE_TOKEN = "a secret between services"
READY_SECONDS = 900  # a million images take minutes to replicate


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class _OwnerToken(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    def __init__(self, address):
        self.file = token_file_for(address)

    def intercept(self, proceed, details, request):
        header = ("authorization", f"Bearer {read_secret(self.file)}")
        return proceed(details._replace(metadata=[header, *(details.metadata or ())]), request)

    intercept_unary_unary = intercept_unary_stream = intercept_stream_unary = intercept_stream_stream = (
        intercept
    )


def open_channel(address):
    """A channel that shows the token which the server made for its owner."""
    return grpc.intercept_channel(bare_channel(address), _OwnerToken(address))


def bare_channel(address, *more):
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *more]
    return grpc.insecure_channel(address, options)


def is_serving(address, service=""):
    with bare_channel(address) as channel:
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=service), timeout=5
            )
        except grpc.RpcError:
            return False
    return reply.status == health_pb2.HealthCheckResponse.SERVING


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Server:
    """One `lookalike-server` process. It keeps its address and its data across restarts."""

    def __init__(self, data, service="all", *flags, address=None, environment=None):
        self.data = data
        self.address = address or free_address()
        self.log = data / f"{service}.log"
        self.command = [sys.executable, "-m", "lookalike_services.main", service, "--data", str(data)]
        self.command += ["--listen", self.address, *flags]
        self.environment = environment or {}
        self.process = None

    def launch(self):
        self.data.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=os.environ | self.environment
            )

    def wait(self):
        wait_until(lambda: self.process.poll() is not None or is_serving(self.address), READY_SECONDS)
        assert self.process.poll() is None, self.log.read_text()

    def start(self):
        self.launch()
        self.wait()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)


class Deployment:
    """The four services, in one process or in four."""

    def __init__(self, data, apart=False, flags=()):
        self.data = data
        if apart:
            addresses = {name: free_address() for name in SERVICES}
            flags = [*flags, *(part for name in SERVICES[:3] for part in (f"--{name}", addresses[name]))]
            self.servers = {name: Server(data, name, *flags, address=addresses[name]) for name in SERVICES}
            self.address = ",".join(f"{name}={address}" for name, address in addresses.items())
        else:
            server = Server(data, "all", *flags)
            self.servers = dict.fromkeys(SERVICES, server)
            self.address = server.address

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def connect(self, **options):
        return lookalike.connect(self.address, **options)

    def start(self):
        for server in set(self.servers.values()):
            server.launch()
        for server in set(self.servers.values()):
            server.wait()

    def stop(self, how=signal.SIGTERM):
        for server in set(self.servers.values()):
            server.stop(how)
