import json
import signal

import pytest
from PIL import Image

from tests.evaluation.pictures import write_classes, write_textures


@pytest.fixture(autouse=True)
def nothing_is_left_behind(client):
    before = client.collections(), client.sessions()
    yield
    assert (client.collections(), client.sessions()) == before


def test_class_folders_give_tables_and_a_plot(run, tmp_path):
    folder = write_classes(tmp_path / "set", red=5, green=3, blue=1)
    (folder / "green").rename(folder / r"_$\green$")
    result = run("eval", folder, "--model", "none", "--queries-per-class", 4)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["red", "5", "4", "0.200", "4.0", "4.0"] in rows
    assert ["(all)", "8", "7", "0.157", "3.1", "3.1"] in rows
    assert rows.count(["red", *["0.200"] * 5]) == 2
    assert "alone in one: 1" in result.stderr
    with Image.open(tmp_path / "lookalike-eval.png") as plot:
        assert plot.width > 2 * plot.height


def test_json_without_a_plot(run, folder, tmp_path):
    report = json.loads(run("eval", folder, "--model", "none", "--json", "--no-plot").stdout)
    assert report["sizes"] == {"blue": 6, "green": 6, "red": 6}
    assert (report["overall"]["queries"], report["overall"]["precision_at_20"]) == (18, 0.25)
    assert not list(tmp_path.iterdir())


def test_ratings_give_the_texture_protocols(run, tmp_path):
    (tmp_path / "ratings.csv").write_text(write_textures(tmp_path / "textures"))
    rows = [
        line.split()
        for line in run("eval", "textures", "--model", "none", "--ratings", "ratings.csv").stdout.splitlines()
    ]
    assert [row[-2:] for row in rows if row[:1] == ["(all)"]] == [["12", "12"]] * 2


def test_mistakes_are_explained(run, folder, tmp_path):
    assert "--ratings" in run("eval", folder / "red", "--model", "none", status=1).stderr
    assert (
        "missing.csv"
        in run("eval", folder / "red", "--model", "none", "--ratings", "missing.csv", status=1).stderr
    )
    (tmp_path / "ratings.csv").write_text("image,coarseness,contrast,directionality\n99,1,1,1")
    assert (
        "line 2"
        in run("eval", folder / "red", "--model", "none", "--ratings", "ratings.csv", status=1).stderr
    )


def test_ctrl_c_cleans_up(start, tmp_path):
    folder = write_classes(tmp_path / "set", red=60, green=60)
    (folder / "broken.jpg").write_text("its report tells the test that indexing is over")
    with start("eval", folder, "--model", "none", "--no-plot") as process:
        assert "Failed broken.jpg" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
