import json

from lookalike.evaluation.scratch import scratch_collection
from tests import pictures


def test_backup_and_restore(run, client, collection, tmp_path):
    collection.add(pictures.picture(1), id="kept")
    written = json.loads(run("backup", "monday.backup", "--json").stdout)
    assert written == {"file": "monday.backup", "bytes": (tmp_path / "monday.backup").stat().st_size}
    collection.delete("kept")

    assert "--replace" in run("restore", "monday.backup", "-c", collection.name, status=1).stderr
    restored = run("restore", "monday.backup", "-c", collection.name, "--replace")
    assert restored.stdout == f"Restored {collection.name}: 1 image.\n"
    assert collection.ids() == ["kept"]


def test_a_file_that_is_cut_short_is_refused(run, tmp_path):
    file = tmp_path / "sessions.backup"
    assert run("backup", file, "--sessions-only").stdout.startswith("Wrote")
    file.write_bytes(file.read_bytes()[:-1])
    assert "cut short" in run("restore", file, status=1).stderr


def test_swap(run, client, collection):
    with scratch_collection(client, "none") as rebuilt:
        rebuilt.add(pictures.picture(1), id="new")
        assert f"kept as {rebuilt.name}" in run("collections", "swap", collection.name, rebuilt.name).stdout
        assert (collection.ids(), rebuilt.ids()) == (["new"], [])
        back = json.loads(run("collections", "swap", collection.name, rebuilt.name, "--json").stdout)
        assert back == {"collection": collection.name, "model": "none", "kept_as": rebuilt.name}
