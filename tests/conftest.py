import os
import secrets
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import settings

import lookalike
from lookalike_services.runtime.stores.embedded import EmbeddedStore
from lookalike_services.runtime.stores.postgresql import PostgreSQLStore
from tests import pictures
from tests.cluster.replicated import Replicas
from tests.opensearch import OpenSearch
from tests.postgresql import PostgreSQL
from tests.servers import Deployment

OPENSEARCH = "TEST_OPENSEARCH"

# Test servers leave their tokens here, not among the user's own.
_state = tempfile.TemporaryDirectory()
os.environ["XDG_STATE_HOME"] = _state.name

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--cluster", action="store_true", help="run the tests that can use PostgreSQL or OpenSearch on them"
    )


def pytest_configure(config):
    """One cluster serves all the workers, which inherit its address."""
    if config.option.cluster and OPENSEARCH not in os.environ:
        cluster = OpenSearch()
        config.add_cleanup(cluster.close)
        os.environ[OPENSEARCH] = cluster.url
        os.environ["LOOKALIKE_PLAINTEXT"] = "1"  # replicas are reached by name, where TLS is the default


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        if item.path.parent.name == "cluster":
            return config.option.cluster
        can_use_it = {"postgresql", "opensearch"} & set(item.fixturenames) and "one process" not in item.name
        return not config.option.cluster or (can_use_it and "image_sets" not in item.fixturenames)

    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session")
def image_sets():
    """The folder that holds the research image sets, which may not be redistributed."""
    folder = Path(os.environ.get("LOOKALIKE_IMAGE_SETS", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set LOOKALIKE_IMAGE_SETS to run the tests on real image sets")
    return folder


@pytest.fixture(scope="session")
def postgresql(request):
    """None, unless the tests run with --cluster."""
    with PostgreSQL() if request.config.option.cluster else nullcontext() as running:
        yield running


@pytest.fixture(scope="session")
def opensearch(request):
    """The address of three nodes, or likewise None."""
    return os.environ[OPENSEARCH] if request.config.option.cluster else None


@pytest.fixture
def open_store(postgresql, tmp_path):
    """Opens this test's one store, with the tables that it is given."""
    url, opened = postgresql and postgresql.new_database(), []

    def open_it(tables):
        opened.append(PostgreSQLStore(url, "test", tables) if url else EmbeddedStore(tmp_path, tables))
        return opened[-1]

    yield open_it
    for store in opened:
        store.close()


@pytest.fixture(scope="session", params=["one process", "four processes"])
def deployment(request, tmp_path_factory, postgresql, opensearch):
    """Every test that uses it runs twice, with the services together and apart, and again with --cluster."""
    data = tmp_path_factory.mktemp("data")
    with (
        Replicas(data, postgresql.new_database(), opensearch)
        if postgresql
        else Deployment(data, apart=request.param == "four processes")
    ) as running:
        yield running


@pytest.fixture(scope="session")
def loopback_address(tmp_path_factory):
    """Of a server with default settings, for what holds only on loopback."""
    with Deployment(tmp_path_factory.mktemp("loopback")) as running:
        yield running.address


@pytest.fixture(scope="session")
def server_address(deployment):
    return deployment.address


@pytest.fixture(scope="session")
def client(server_address):
    with lookalike.connect(server_address) as connected:
        yield connected


def installed(model, folder):
    """The model's name, once it is in the cache that every test server reads."""
    with lookalike.local(folder) as local:
        try:
            return local.create_collection("first use", model=model).model
        except lookalike.PreconditionError as error:
            if "downloading" not in str(error):
                raise
            pytest.skip(f"a model is neither cached nor downloadable: {error}")


@pytest.fixture(scope="session")
def siglip2(tmp_path_factory):
    return installed("siglip2", tmp_path_factory.mktemp("siglip2"))


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    return installed("siglip", tmp_path_factory.mktemp("siglip"))


@pytest.fixture(scope="session")
def dinov2(tmp_path_factory):
    return installed("dinov2", tmp_path_factory.mktemp("dinov2"))


@pytest.fixture
def collection(client):
    """An empty collection without a model."""
    created = client.create_collection(f"test-{secrets.token_hex(4)}", model="none")
    yield created
    client.delete_collection(created.name)


@pytest.fixture(scope="session")
def families(client):
    """Forty pictures in four families. Tests share it, so none may change it."""
    created = client.create_collection("families", model="none")
    created.add_many(lookalike.NewImage(content, id) for id, content in pictures.families().items())
    return created
