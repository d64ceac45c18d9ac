"""Installs the project outside the checkout, as users do. Slow and online, so `make test-install` runs it."""

import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest

from tests.evaluation.pictures import write_classes

pytestmark = pytest.mark.install

CHECKOUT = Path(__file__).parents[1]
UV = (sys.executable, "-m", "uv")


def run(*command, cwd, status=0):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=400)
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def install(requirement, folder, *options):
    """The `bin` folder of a new environment that holds only this requirement."""
    run(*UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(*UV, "pip", "install", "--python", "env", *options, requirement, cwd=folder)
    return folder / "env" / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--python", sys.executable, "--wheel", "--out-dir", folder, CHECKOUT, cwd=folder)
    return next(folder.glob("*.whl")).as_uri()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs(origin, wheel, tmp_path):
    url = wheel if origin == "wheel" else f"git+{CHECKOUT.as_uri()}"
    programs = install(f"lookalike[server] @ {url}", tmp_path)
    assert "With feedback, page 3" in run(programs / "lookalike", "demo", cwd=tmp_path)
    assert (tmp_path / "lookalike-demo.png").exists()


def test_the_sdk_alone_talks_to_a_server_without_numpy(wheel, server_address, tmp_path):
    programs = install(f"lookalike @ {wheel}", tmp_path)
    assert "No module named 'numpy'" in run(programs / "python", "-c", "import numpy", cwd=tmp_path, status=1)

    lookalike = (programs / "lookalike", "--server", server_address)
    folder = write_classes(tmp_path / "stripes", red=2, green=2)
    assert "4 added" in run(*lookalike, "index", folder, "-c", "installed", "--model", "none", cwd=tmp_path)
    search = ("search", "--like", "red/00.png", "-n", 1, "-c", "installed")
    assert "red/01.png" in run(*lookalike, *search, cwd=tmp_path)
    assert "P@20" in run(*lookalike, "eval", folder, "--no-plot", "--model", "none", cwd=tmp_path)
    for command in (["demo"], ["eval", folder], [*search, "--sheet", "sheet.png"]):
        assert "lookalike[server]" in run(*lookalike, *command, cwd=tmp_path, status=1)
    run(*lookalike, "collections", "delete", "installed", "--yes", cwd=tmp_path)


def test_the_lowest_declared_versions_run_the_model(wheel, siglip2, tmp_path):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    declared = chain(
        project["dependencies"], *map(project["optional-dependencies"].get, ("server", "ui", "heic"))
    )
    lowest = [
        "--resolution=lowest-direct",
        "--only-binary=:all:",
        *(each for each in declared if ">=" in each),
    ]
    programs = install(f"lookalike[server,heic] @ {wheel}", tmp_path, *lowest)
    lookalike = (programs / "lookalike", "--data", "data")
    assert "4 added" in run(
        *lookalike, "index", write_classes(tmp_path / "stripes", red=2, green=2), cwd=tmp_path
    )
    search = ("search", "a green pattern and not dark", "-n", 1, "--sheet", "sheet.png")
    assert "green/" in run(*lookalike, *search, cwd=tmp_path)
    assert "With feedback, page 3" in run(programs / "lookalike", "demo", cwd=tmp_path)
