import json
import os
import pty
import socket
from dataclasses import asdict

import pytest
from PIL import Image

from lookalike.cli import completion
from tests.pictures import picture


def test_json_holds_what_the_sdk_returns(run, stripes):
    options = ("-c", stripes.name, "--method", "paper", "--limit", 4, "--json")
    printed = json.loads(run("search", "fine", "or", "directional", *options).stdout)
    hits = stripes.search("fine or directional", method="paper", limit=4)
    assert printed == {
        "understood": hits.understood,
        "stale": False,
        "notes": [],
        "hits": [asdict(hit) for hit in hits],
    }


def test_notes_go_to_standard_error_or_into_the_json(run, stripes):
    query = ("search", "fine :)", "-c", stripes.name, "-n", 1)
    assert (
        "Note: Left out ':)'" in run(*query).stderr and "Note: Left out ':)'" in run(*query, "--ids").stderr
    )
    assert [note["reason"] for note in json.loads(run(*query, "--json").stdout)["notes"]] == ["TEXT_IGNORED"]


@pytest.mark.parametrize("command", ["search", "refine"])
def test_a_word_after_a_minus_is_no_option(run, stripes, command):
    result = run(command, "red", "-horizontal", "-c", stripes.name, "-coarse", "-n2", "--exclude", "-odd")
    assert "Understood as: red AND NOT horizontal AND NOT coarse" in result.stderr


def test_an_example_finds_its_class(run, stripes, folder):
    table = run("search", "--like", "red/00.png", "-c", stripes.name, "-n", 5).stdout.splitlines()
    assert {line.split()[2] for line in table[1:]} == {f"red/0{number}.png" for number in range(1, 6)}
    table = run("search", "--image", folder / "blue/03.png", "-c", stripes.name).stdout.splitlines()
    assert table[1].split()[2] == "blue/03.png"


def test_the_sheet_shows_the_results(run, stripes, tmp_path):
    run("search", "--like", "green/00.png", "-c", stripes.name, "-n", 5, "--sheet", "sheet.png")
    with Image.open(tmp_path / "sheet.png") as sheet:
        red, green, blue = sheet.getpixel((sheet.width // 2, sheet.height // 2))
    assert green > 2 * max(red, blue)


def test_nothing_found_is_no_failure(run, stripes):
    result = run("search", "fine and not fine", "--min-score", 0.9, "-c", stripes.name, "--sheet", "none.png")
    assert result.stdout == "No images found.\n"


def test_ids_are_printed_as_inert_text(run, client, folder, name):
    id = "[red]\x1b[2J\nx\u202e"
    client.create_collection(name, model="none").add(folder / "red/00.png", id)
    assert r"[red]\x1b[2J\nx\u202e" in run("search", "fine", "-c", name).stdout
    assert json.loads(run("search", "fine", "-c", name, "--json").stdout)["hits"][0]["id"] == id


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "Say what to look for"),
        (["corse"], 1, "coarse"),
        (["--image", "missing.png"], 1, "missing.png"),
        (["--like", "missing.png"], 1, "missing.png"),
        (["fine", "--limit", 0], 2, "--limit"),
        (["fine", "--sheet", "sheet.doc"], 2, ".png"),
        (["fine", "--sheet", "missing/sheet.png"], 2, "no folder"),
        (["fine", "-c", "nonsuch"], 1, "lookalike index"),
    ],
)
def test_a_mistake_is_explained(run, stripes, arguments, status, message):
    result = run("search", "-c", stripes.name, *arguments, status=status)
    assert message in result.stderr
    assert not result.stdout


def test_a_server_that_is_not_there_is_named(run):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        assert address in run("--server", address, "search", "fine", status=1).stderr


@pytest.mark.parametrize(("no_color", "styled"), [("", True), ("1", False)])
def test_a_terminal_is_styled_unless_no_color_is_set(run, stripes, no_color, styled):
    screen, terminal = pty.openpty()
    run("search", "fine", "-c", stripes.name, "-n", 1, stdout=terminal, env={"NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(screen, 4096)) == styled
    os.close(screen)
    os.close(terminal)


def test_search_imports_nothing_heavy(run, stripes):
    log = run("search", "fine", "-c", stripes.name, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "grpc" in imported
    assert not imported & {"rich", "numpy", "PIL", "matplotlib", "filelock", "lookalike_services"}


def test_a_result_comes_with_a_path_that_opens(run, stripes, folder):
    row = run("search", "--image", folder / "blue/03.png", "-c", stripes.name).stdout.splitlines()[1]
    assert row.endswith(str(folder / "blue/03.png"))


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (["--where", "folder=red"], 6),
        (["--where", "folder != red", "--where", "width>=1", "--exclude", "blue/00.png"], 11),
        (["--where", '{"or": [{"folder": "red"}, {"folder": "blue"}]}', "--group-by", "folder"], 2),
        (["--where", "width<1"], 0),
    ],
    ids=range(4),
)
def test_where_chooses_by_metadata(run, stripes, options, count):
    assert (
        len(json.loads(run("search", "fine", "-c", stripes.name, "--json", *options).stdout)["hits"]) == count
    )


def test_where_reads_values_as_people_type_them(run, collection):
    for id, fields in {"a": {"ok": True, "n": 2**62 + 1, "folder": 7}, "b": {"ok": "no", "n": 2**62}}.items():
        collection.add(picture(ord(id)), id, metadata=fields)
    for where, expected in {"ok=True": "a", "ok=no": "b", f"n={2**62 + 1}": "a", "folder=7": "a"}.items():
        assert run("search", "fine", "-c", collection.name, "--ids", "--where", where).stdout.split() == [
            expected
        ]
    assert "nearest name is 'ok'" in run("search", "fine", "-c", collection.name, "--where", "OK=yes").stderr


def test_a_bad_where_shows_the_form(run, stripes):
    assert "'=>' is no operator" in run("search", "fine", "--where", "price=>2", status=2).stderr
    assert "year>=2020" in run("search", "fine", "-c", stripes.name, "--where", "oak", status=2).stderr


def test_the_shell_is_offered_the_servers_terms(client, stripes):
    assert [stripes.search(term).understood for term in completion.TERMS] == client.terms()
