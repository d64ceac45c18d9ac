import json
import shutil


def test_indexing_again_changes_nothing(run, folder, name):
    assert (
        run("index", folder, "-c", name, "--model", "none").stdout
        == f"{name}: 18 added, 0 unchanged, 0 failed.\n"
    )
    again = json.loads(run("index", folder, "-c", name, "--model", "none", "--json").stdout)
    assert again == {"collection": name, "added": 0, "unchanged": 18, "failed": []}


def test_a_bad_file_fails_alone_and_sets_the_status(run, client, folder, name, tmp_path):
    mixed = shutil.copytree(folder / "red", tmp_path / "mixed")
    (mixed / "broken.jpg").write_text("not a picture")
    assert "Skipped broken.jpg: " in run("index", mixed, "-c", name, "--model", "none", status=1).stderr
    assert len(client.collection(name)) == 6


def test_a_mistake_makes_no_collection(run, client, folder, name):
    assert "no folder" in run("index", "missing", "-c", name, status=1).stderr
    assert "nonsuch" in run("index", folder, "-c", name, "--model", "nonsuch", status=1).stderr
    assert name not in [info.name for info in client.collections()]


def test_a_data_folder_keeps_the_default_collection_between_commands(run, folder):
    run("--data", "kept", "index", folder, "--model", "none")
    listed = run("collections", "--json", env={"LOOKALIKE_SERVER": "", "LOOKALIKE_DATA": "kept"})
    assert [(info["name"], info["image_count"]) for info in json.loads(listed.stdout)] == [("images", 18)]


def test_collections_are_listed_and_deleted_only_when_meant(run, client, name):
    client.create_collection(name, model="none")
    assert "--yes" in run("collections", "delete", name, status=2).stderr
    assert name in run("collections", "list").stdout
    run("collections", "delete", name, "--yes")
    assert name not in run("collections").stdout
