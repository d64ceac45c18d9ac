import json

from PIL import Image

from tests.core.test_copies import copy_of, scene
from tests.pictures import encode


def test_copies_are_listed_by_their_paths(run, collection, tmp_path):
    folder = tmp_path.resolve() / "pictures"
    folder.mkdir()
    original, small = folder / "the original.png", folder / "small.jpg"
    original.write_bytes(encode(scene(0)))
    small.write_bytes(copy_of(original.read_bytes()))
    (folder / "other.png").write_bytes(encode(scene(1)))
    collection.add_folder(folder)

    title, *lines = run("duplicates", "-c", collection.name, "--sheet", "sheet.png").stdout.splitlines()
    assert title == "2 near copies"
    assert [line.split(" B  ")[1] for line in lines] == [str(original), str(small)]
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.height > 200

    [group] = json.loads(run("duplicates", "-c", collection.name, "--json").stdout)
    assert not group["exact"]
    assert [image["location"] for image in group["images"]] == [str(original), str(small)]


def test_no_duplicates_is_no_failure(run, collection):
    assert run("duplicates", "-c", collection.name, "--sheet", "none.png").stdout == "No duplicates found.\n"
