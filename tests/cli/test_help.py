import os
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from lookalike.cli.app import app

ROOT = typer.main.get_command(app)


def commands(command=ROOT, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


def parse(arguments):
    """Reads the arguments as the program would, and runs nothing."""
    command = ROOT
    while hasattr(command, "commands") and (
        names := [name for name in arguments if name in command.commands]
    ):
        place = arguments.index(names[0])
        command.make_context("lookalike", arguments[: place + 1])
        command, arguments = command.commands[names[0]], arguments[place + 1 :]
    command.make_context("lookalike", arguments)


@pytest.fixture
def server_address():
    """Nothing here may need a server."""
    return ""


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_help_ends_with_examples_that_parse(path):
    examples = CliRunner().invoke(app, [*path, "--help"]).output.partition("Examples:")[2].strip()
    assert examples
    for line in examples.splitlines():
        program, *arguments = shlex.split(line.split(" | ")[0].split(" > ")[0])
        assert program == "lookalike"
        parse(arguments)


def test_version(run):
    assert run("--version").stdout == f"lookalike {version('lookalike')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("se", ["search", "sessions"]),
        ("--version dup", ["duplicates"]),
        ("sessions ex", ["export"]),
        ("search --sh", ["--sheet"]),
        ("search --method pa", ["paper", "paper_dr"]),
        ("search coarse and hi", ["high-contrast"]),
        ("refine --sheet page.doc no", ["not"]),
    ],
)
def test_completion_starts_no_server(run, tmp_path, typed, offered):
    env = {
        "_LOOKALIKE_COMPLETE": "complete_bash",
        "COMP_WORDS": f"lookalike {typed}",
        "COMP_CWORD": str(len(typed.split())),
        "LOOKALIKE_DATA": "data",
    }
    assert run(env=env).stdout.split() == offered
    assert not list(tmp_path.iterdir())


def test_bash_completes_with_the_script_that_it_is_given(run):
    script = run(env={"_LOOKALIKE_COMPLETE": "source_bash"}).stdout
    press_tab = (
        "COMP_WORDS=(lookalike search iso); COMP_CWORD=2; _lookalike_completion lookalike; echo $COMPREPLY"
    )
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", f"{script}\n{press_tab}"], env=env) == b"isotropic\n"
