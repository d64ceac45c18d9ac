import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

ODD_NAMES = [b"caf\xe9.png", b"it's a\\1\n\x1b[2J\xe2\x80\xaf7.png"]


@pytest.fixture
def odd(collection, folder, tmp_path):
    """The paths of two indexed copies with awkward names."""
    if sys.platform != "linux":
        pytest.skip("needs a file system that takes any bytes")
    (tmp_path / "odd").mkdir()
    paths = [bytes(tmp_path.resolve() / "odd") + b"/" + name for name in ODD_NAMES]
    for path in paths:
        shutil.copy(bytes(folder / "red/00.png"), path)
    collection.add_folder(tmp_path / "odd")
    return sorted(paths)


def test_ids_and_paths_come_bare(run, stripes, folder):
    ids = [hit.id for hit in stripes.search("fine")]
    assert run("search", "fine", "-c", stripes.name, "--ids").stdout.splitlines() == ids
    paths = run("search", "fine", "-c", stripes.name, "--paths").stdout.splitlines()
    assert paths == [str(folder / id) for id in ids]


def test_a_pipe_gets_the_bytes_of_an_odd_path_or_none(run, collection, odd):
    search = ("search", "fine", "-c", collection.name, "--paths")
    assert sorted(os.fsencode(run(*search, "-0").stdout).split(b"\0")) == [b"", *odd]
    refused = run(*search, status=1)
    assert "-0" in refused.stderr
    assert not refused.stdout


@pytest.mark.parametrize("command", [("search", "fine"), ("duplicates",)], ids=" ".join)
def test_a_shell_reads_an_odd_path_from_a_table(run, collection, odd, command):
    rows = run(*command, "-c", collection.name).stdout.splitlines()[1:]
    quoted = " ".join(row[row.index("$'") :] for row in rows)
    assert sorted(subprocess.check_output(["bash", "-c", rf"printf '%s\0' {quoted}"]).split(b"\0")) == [
        b"",
        *odd,
    ]


def test_a_terminal_gets_inert_paths(run, collection, odd):
    screen, terminal = pty.openpty()
    run("search", "fine", "-c", collection.name, "--paths", stdout=terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert rb"caf\351.png" in shown
    assert b"\x1b" not in shown


def test_an_odd_name_is_found_as_typed_and_as_copied(run, collection, odd):
    collection.add(os.fsdecode(odd[0]), "line\n\ufffdE9")
    typed = os.fsdecode(ODD_NAMES[0])
    options = ("--image", f"odd/{typed}", "--like", typed, "--exclude", "line\n\ufffdE9", "--json")
    [hit] = json.loads(run("search", "-c", collection.name, *options).stdout)["hits"]
    assert hit["id"].startswith("it's")


def test_an_image_without_a_path_is_named(run, collection, folder):
    collection.add((folder / "red/00.png").read_bytes(), "uploaded")
    result = run("search", "fine", "-c", collection.name, "--paths")
    assert not result.stdout
    assert "Left out uploaded" in result.stderr


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(
    "command",
    [
        "search fine",
        "search fine --json",
        "search fine --paths",
        "refine fine",
        "duplicates",
        "collections",
        "-h",
    ],
)
def test_a_closed_pipe_ends_a_command_quietly(run, stripes, closed_pipe, command):
    result = run(*command.split(), stdout=closed_pipe, status=1, env={"LOOKALIKE_COLLECTION": stripes.name})
    assert "pipe" not in result.stderr.lower()
    assert "Error" not in result.stderr


def test_a_closed_pipe_does_not_cost_the_picture(run, stripes, folder, closed_pipe, tmp_path):
    run("search", "fine", "-c", stripes.name, "--sheet", "sheet.png", stdout=closed_pipe, status=1)
    run("eval", folder, "--model", "none", "--queries-per-class", 1, stdout=closed_pipe, status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lookalike-eval.png", "sheet.png"]
