"""A real kube-apiserver judges the overlays, but for the Gateway API's kinds, which it does not know."""

import secrets
import subprocess
from contextlib import ExitStack

import pytest
import yaml

from tests.deploy.manifests import OVERLAYS, program, render, run
from tests.servers import free_address, wait_until

NAMESPACE = """
apiVersion: v1
kind: Namespace
metadata:
  name: lookalike
  labels: {pod-security.kubernetes.io/warn: restricted}
"""


def commands(folder, address):
    store, peer = (f"http://{free_address()}" for _ in range(2))
    yield [
        program("etcd"),
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
    ]
    yield [
        program("kube-apiserver"),
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={address.split(':')[1]}",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder}/users.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=tests",
        f"--service-account-key-file={folder}/accounts.key",
        f"--service-account-signing-key-file={folder}/accounts.key",
    ]


@pytest.fixture(scope="module")
def dry_run(tmp_path_factory):
    """Asks the server to apply some YAML, and returns kubectl's result."""
    folder, address, token = tmp_path_factory.mktemp("kubernetes"), free_address(), secrets.token_hex()
    (folder / "users.csv").write_text(f"{token},tester,1,system:masters\n")
    (folder / "config").touch()  # so that kubectl knows of no real cluster
    run("openssl", "genrsa", "-out", folder / "accounts.key")
    client = [program("kubectl"), f"--kubeconfig={folder}/config", f"--cache-dir={folder}/cache"]
    client += [
        f"--server=https://{address}",
        f"--certificate-authority={folder}/apiserver.crt",
        f"--token={token}",
    ]

    def kubectl(*arguments, text=None):
        return subprocess.run([*client, *arguments], input=text, capture_output=True, text=True, timeout=60)

    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("wb"))
        servers = []
        for command in commands(folder, address):
            servers.append(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)))
            stack.callback(servers[-1].kill)

        def is_ready():
            assert all(server.poll() is None for server in servers), (folder / "log").read_text()
            return kubectl("get", "--raw=/readyz").returncode == 0

        wait_until(is_ready)
        kubectl("create", "--filename=-", text=NAMESPACE).check_returncode()
        strictly = ("--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors")
        yield lambda text: kubectl("apply", *strictly, "--filename=-", text=text)


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_every_built_in_object_is_accepted_under_the_restricted_pod_standard(dry_run, overlay):
    result = dry_run(yaml.safe_dump_all(render(overlay).built_in))
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("server dry run") == len(render(overlay).built_in)


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("readinessProbe:", "readyProbe:", "readyProbe"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"),
    ],
)
def test_a_mistake_is_refused(dry_run, right, wrong, complaint):
    result = dry_run(yaml.safe_dump_all(render("small").built_in).replace(right, wrong))
    assert result.returncode != 0
    assert complaint in result.stderr
