"""A real OpenSearch cluster on loopback. It loads only the two modules that we need. Neither calls out."""

import base64
import http.client
import http.server
import json
import secrets
import shutil
import ssl
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import trustme

from tests import engines
from tests.servers import free_address, wait_until

MODULES = ("lang-painless", "transport-netty4")


def ask(url, path, method="GET", body=None):
    """Of the first node that answers."""
    for address in urlsplit(url).netloc.split(","):
        with (
            suppress(ConnectionError),
            closing(http.client.HTTPConnection(address, timeout=120)) as connection,
        ):
            connection.request(
                method, f"/{path}", body and json.dumps(body), {"content-type": "application/json"}
            )
            return json.load(connection.getresponse())
    return {}


def flags(url):
    """For a deployment of its own."""
    return ["--index", url, "--index-prefix", f"test-{secrets.token_hex(4)}"]


class Node:
    def __init__(self, cluster, number):
        self.cluster, self.folder = cluster, cluster.folder / str(number)
        self.address, self.transport = free_address(), free_address()
        self.process = None

    def configure(self):
        shutil.copytree(self.cluster.home / "config", self.folder / "config")
        peers = [node.transport for node in self.cluster.nodes]
        settings = {
            "cluster.name": self.cluster.folder.name,
            "node.name": self.transport,
            "network.host": "127.0.0.1",
            "http.port": self.address.split(":")[1],
            "transport.port": self.transport.split(":")[1],
            "discovery.seed_hosts": peers,
            "cluster.initial_cluster_manager_nodes": peers,
            "cluster.routing.allocation.disk.threshold_enabled": False,
            # That breaker counts garbage too, which the parallel collector leaves until the heap is full.
            "indices.breaker.total.use_real_memory": False,
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
        }
        (self.folder / "config/opensearch.yml").write_text(json.dumps(settings))
        options = f"-Xms1g -Xmx1g -XX:+UseParallelGC -XX:-AlwaysPreTouch -Djava.io.tmpdir={self.folder}"
        options += " --add-modules=jdk.incubator.vector -javaagent:agent/opensearch-agent.jar"
        (self.folder / "config/jvm.options").write_text(options.replace(" ", "\n"))
        engines.hand_over(self.folder, *self.folder.rglob("*"))

    def launch(self):
        environment = {
            "PATH": "/usr/bin:/bin",
            "OPENSEARCH_JAVA_HOME": self.cluster.programs / "lib/jvm",
            "OPENSEARCH_PATH_CONF": self.folder / "config",
            "OPENSEARCH_TMPDIR": self.folder,
        }
        with (self.folder / "log").open("ab") as log:
            command = [*engines.UNPRIVILEGED, self.cluster.home / "bin/opensearch"]
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)

    def wait(self):
        """Until every node has joined, and every shard has all its copies."""

        def is_whole():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            health = ask(f"//{self.address}", "_cluster/health?cluster_manager_timeout=1s")
            return (health.get("status"), health.get("number_of_nodes")) == ("green", len(self.cluster.nodes))

        wait_until(is_whole, 300)

    def kill(self):
        self.process.kill()
        self.process.wait()


class OpenSearch(ExitStack):
    def __init__(self, nodes=3):
        super().__init__()
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opensearch-")))
            self.programs = engines.programs("opensearch", self.folder)
            self.home = self.programs / "libexec/opensearch"
            (self.home / "plugins").mkdir(exist_ok=True)
            for module in (self.home / "modules").iterdir():
                if module.name not in MODULES:
                    shutil.rmtree(module)
            engines.hand_over(self.folder)
            self.nodes = [Node(self, number) for number in range(nodes)]
            self.url = "http://" + ",".join(node.address for node in self.nodes)
            for node in self.nodes:
                node.configure()
                node.launch()
                stack.callback(node.kill)
            self.nodes[0].wait()
            self.push(stack.pop_all())


@contextmanager
def guarded(url, password, folder):
    """This build has no security plugin, so a proxy asks for TLS and a password."""
    wanted = "Basic " + base64.b64encode(f"lookalike:{password}".encode()).decode()

    class Guard(http.server.BaseHTTPRequestHandler):
        def pass_on(self):
            body, status, answer = (
                self.rfile.read(int(self.headers["content-length"] or 0)),
                401,
                b"Unauthorized",
            )
            if self.headers["authorization"] == wanted:
                with closing(http.client.HTTPConnection(urlsplit(url).netloc.split(",")[0])) as connection:
                    connection.request(
                        self.command, self.path, body, {"content-type": self.headers["content-type"]}
                    )
                    response = connection.getresponse()
                    status, answer = response.status, response.read()
            self.send_response_only(status)
            self.send_header("content-type", "text/plain" if status == 401 else "application/json")
            self.send_header("content-length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_PUT = do_POST = do_DELETE = pass_on

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "index-ca.crt")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Guard) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", folder / "index-ca.crt"
        finally:
            server.shutdown()
