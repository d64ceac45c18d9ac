import pytest

import lookalike
from tests import pictures
from tests.servers import Deployment
from tests.ui.pages import Ui


@pytest.fixture(scope="session")
def ui_server(tmp_path_factory):
    """One process only: the page cannot tell how the services run."""
    with Deployment(tmp_path_factory.mktemp("data")) as running:
        yield running.address


@pytest.fixture(scope="session")
def owner(ui_server):
    with lookalike.connect(ui_server) as connected:
        yield connected


@pytest.fixture(scope="session")
def tiles(owner):
    """Eighty pictures in four families, so four pages. Tests share it, so none may change it."""
    created = owner.create_collection("tiles", model="none")
    created.add_many(
        lookalike.NewImage(content, id, location=f"/pictures/{id}.png")
        for id, content in pictures.families(each=20).items()
    )
    return created


@pytest.fixture
def scratch(owner):
    yield owner.create_collection("scratch", model="none")
    owner.delete_collection("scratch")


@pytest.fixture(scope="session")
def ui(ui_server, tiles):
    with Ui("--server", ui_server) as running:
        yield running
