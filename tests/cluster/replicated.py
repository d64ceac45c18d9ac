"""Two replicas of every service, on PostgreSQL and on an OpenSearch index of three shards."""

from contextlib import ExitStack

import lookalike
from tests.deploy.names import NameServer
from tests.opensearch import OpenSearch, flags
from tests.postgresql import PostgreSQL
from tests.servers import SERVICE_TOKEN, SERVICES, Server, free_address

HOSTS = {"": "127.0.0.1", "second ": "127.0.0.2"}


class Replicas(ExitStack):
    """Each service has one name, so that callers take its replicas in turn."""

    def __init__(self, data, database, index):
        super().__init__()
        with ExitStack() as stack:
            names = NameServer(lambda name: HOSTS.values() if name in SERVICES else ())
            stack.callback(names.close)
            ports = {name: free_address().split(":")[1] for name in SERVICES}
            addresses = {name: f"dns://{names.address}/{name}:{port}" for name, port in ports.items()}
            self.address = ",".join(f"{name}={address}" for name, address in addresses.items())

            options = ["--no-auth", "--service-token", SERVICE_TOKEN, *flags(index), "--index-shards", "3"]
            options += [part for name in SERVICES[:3] for part in (f"--{name}", addresses[name])]
            environment = {"LOOKALIKE_DATABASE": database}
            self.servers = {
                which + name: Server(
                    data / host, name, *options, address=f"{host}:{ports[name]}", environment=environment
                )
                for name in SERVICES
                for which, host in HOSTS.items()
            }
            for server in self.servers.values():
                server.launch()
                stack.callback(server.kill)
            for server in self.servers.values():
                server.wait()
            self.push(stack.pop_all())

    def connect(self, **options):
        return lookalike.connect(self.address, tls=False, **options)


class Failover:
    """Stands among the servers, so that it is killed as they are."""

    def __init__(self, postgresql):
        self.kill, self.launch, self.wait = postgresql.kill, postgresql.fail_over, lambda: None


class Replicated(ExitStack):
    """The replicas with engines of their own to kill: three nodes, and a primary with a standby."""

    def __init__(self, data, opensearch=None):
        super().__init__()
        with ExitStack() as stack:
            postgresql = stack.enter_context(PostgreSQL(with_standby=True))
            self.opensearch = opensearch or stack.enter_context(OpenSearch())
            replicas = stack.enter_context(Replicas(data, postgresql.new_database(), self.opensearch.url))
            self.address, self.connect = replicas.address, replicas.connect
            self.servers = replicas.servers | {"PostgreSQL": Failover(postgresql)}
            self.servers |= {f"OpenSearch {n}": node for n, node in enumerate(self.opensearch.nodes, 1)}
            self.push(stack.pop_all())
