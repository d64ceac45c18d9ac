import secrets

import pytest

import lookalike
from tests import pictures
from tests.servers import Deployment


@pytest.fixture(scope="session")
def apart(tmp_path_factory):
    """The services apart, on data of their own, since these tests harm them one at a time."""
    with Deployment(tmp_path_factory.mktemp("durability"), apart=True) as running:
        yield running


@pytest.fixture
def client(apart):
    with lookalike.connect(apart.address) as connected:
        yield connected


@pytest.fixture
def photos(client):
    collection = client.create_collection(f"photos-{secrets.token_hex(4)}", model="none")
    collection.add_many(lookalike.NewImage(content, id) for id, content in pictures.families(5).items())
    yield collection
    client.delete_collection(collection.name)
