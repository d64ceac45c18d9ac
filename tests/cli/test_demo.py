import json
import re

import pytest
from PIL import Image


@pytest.fixture
def server_address():
    """The demo brings its own services."""
    return ""


def test_the_samples_go_through_every_kind_of_search(run, tmp_path):
    (tmp_path / "temporary").mkdir()
    output = run("demo", env={"TMPDIR": str(tmp_path / "temporary")}).stdout
    assert "By words" in output
    assert re.search(r"^1 +\S+ +motorcycle_right.png", output.partition("By example")[2], re.MULTILINE)
    assert "With feedback, page 3" in output
    with Image.open(tmp_path / "lookalike-demo.png") as sheet:
        assert min(sheet.size) > 1000
    assert not list((tmp_path / "temporary").iterdir())


def test_a_flat_folder_with_few_pictures(run, folder, tmp_path):
    result = run("demo", folder / "red", "--sheet", "mine.jpg", "--json")
    assert "Indexed 6 pictures" in result.stderr
    feedback = json.loads(result.stdout)["searches"][-1]
    assert (len(feedback["ticked"]), len(feedback["hits"])) == (3, 5)
    assert (tmp_path / "mine.jpg").exists()


def test_a_folder_without_pictures_is_explained(run, tmp_path):
    assert "needs a readable picture" in run("demo", tmp_path, status=1).stderr
