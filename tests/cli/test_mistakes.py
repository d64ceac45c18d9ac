import os

import pytest

ODD = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["search", ODD], 1, "UTF-8"),
        (["search", "--like", ODD], 1, "caf"),
        (["search", "fine", "-c", ODD], 1, "UTF-8"),
        (["search", "--image", "."], 1, "directory"),
        (["search", "--image", "~draft.jpg"], 1, "Cannot read ~draft.jpg"),
        (["search", "--image", "/dev/zero"], 1, "limit"),
        (["search", "fine", "--sheet", "."], 2, "directory"),
        (["search", "fine", "-n", 10**20], 1, "range"),
        (["search", "fine", "--where", '{"a":' + "[" * 100_000], 2, "not JSON"),
        (["search", "fine", "--ids", "--json"], 2, "Choose one"),
        (["search", "fine", "-0"], 2, "--paths"),
        (["--server", ODD, "collections"], 1, "address"),
        (["--data", "/dev/null", "index", "."], 1, "Cannot keep data"),
        (["--data", ODD, "collections"], 1, "not UTF-8"),
        (["index", ODD], 1, "no folder"),
        (["eval", ODD], 1, "no folder"),
        (["demo", ODD], 1, "no folder"),
        (["refine", "--session", ODD], 1, "UTF-8"),
        (["refine", "--session", "1", "--where", "a=1"], 2, "not both"),
        (["refine", "--irrelevant", "red/00.png"], 2, "Say what to look for"),
        (["refine", "--relevant", "missing.png"], 1, "missing.png"),
        (["sessions", "export", "missing"], 1, "missing"),
        (["collections", "--json", "list"], 2, "after `list`"),
        (["collections", "delete", ODD, "--yes"], 1, "UTF-8"),
        (["backup", f"{ODD}/monday.backup"], 1, "Cannot write"),
        (["restore", "~draft.backup"], 1, "Cannot read"),
        (["restore", "."], 1, "directory"),
    ],
    ids=lambda value: ascii(" ".join(map(str, value)))[:50] if isinstance(value, list) else "",
)
def test_a_mistake_is_explained(run, stripes, arguments, status, message):
    result = run(*arguments, status=status, env={"LOOKALIKE_COLLECTION": stripes.name})
    assert message in result.stderr
    assert not result.stdout


def test_an_answer_in_another_encoding_is_refused(run, stripes):
    result = run("refine", "fine", "-c", stripes.name, typed=ODD, status=1, env={"PYTHONIOENCODING": "utf-8"})
    assert "is not a number" in result.stderr
