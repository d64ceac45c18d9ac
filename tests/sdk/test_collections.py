import io

import pytest
from PIL import Image

import lookalike
from lookalike import NewImage
from tests.pictures import picture


def test_a_collection_is_created_listed_and_deleted(client):
    client.create_collection("Früchte 2", model="none").add(picture(0), "apple")
    assert [info.image_count for info in client.collections() if info.name == "Früchte 2"] == [1]
    with pytest.raises(lookalike.AlreadyExistsError, match="Früchte 2"):
        client.create_collection("Früchte 2", model="none")
    assert len(client.create_collection("Früchte 2", exist_ok=True)) == 1
    client.delete_collection("Früchte 2")
    with pytest.raises(lookalike.NotFoundError, match="Früchte 2"):
        client.collection("Früchte 2")


def test_a_collection_made_again_starts_empty(client, collection):
    collection.add(picture(0), "old")
    assert [hit.id for hit in collection.search("fine")] == ["old"]
    client.delete_collection(collection.name)
    client.create_collection(collection.name, model="none").add(picture(1), "new")
    assert [hit.id for hit in collection.search("fine")] == ["new"]


@pytest.mark.parametrize("name", ["", "a/b", "..", "x" * 101, "line\n"])
def test_a_bad_name_is_refused(client, name):
    with pytest.raises(lookalike.InvalidInputError, match="cannot name a collection"):
        client.create_collection(name, model="none")


def test_images_are_added_replaced_and_deleted(collection):
    first = collection.add_many([NewImage(picture(0), "a"), NewImage(picture(1), "b")])
    second = collection.add_many([NewImage(picture(0), "a"), NewImage(picture(2), "b")])
    assert (first.added, first.unchanged, second.added, second.unchanged) == (2, 0, 1, 1)
    assert collection.search(image=picture(2))[0].id == "b"
    assert collection.delete(["a", "never there"]) == 1
    assert (collection.ids(), len(collection)) == (["b"], 1)


def test_metadata_keeps_its_types_and_outlives_a_new_picture(collection):
    fields = {"year": 2**60 + 1, "price": 2.5, "new": True, "tags": ["oak", 3], "name": "é"}
    collection.add(picture(0), "a", metadata=fields)
    collection.add(picture(1), "a")
    found = collection.search("fine")[0].metadata
    assert found == fields | {"width": 32, "height": 24, "bytes": len(picture(1))}
    assert all(type(found[name]) is type(value) for name, value in fields.items())


def test_a_shared_picture_outlives_one_of_its_ids(collection):
    collection.add_many([NewImage(picture(0), "a"), NewImage(picture(0), "b")])
    collection.delete("a")
    assert Image.open(io.BytesIO(collection.thumbnail("b"))).size == (32, 24)
    with pytest.raises(lookalike.NotFoundError, match="'a'"):
        collection.thumbnail("a")


def test_two_ids_can_swap_pictures(collection):
    collection.add_many([NewImage(picture(0), "a"), NewImage(picture(1), "b"), NewImage(picture(2), "c")])
    report = collection.add_many([NewImage(picture(1), "a"), NewImage(picture(0), "b")])
    assert (report.added, report.failed) == (2, [])
    assert [collection.search(image=picture(seed))[0].id for seed in (0, 1)] == ["b", "a"]


def test_a_bad_image_fails_alone(collection, tmp_path):
    images = [NewImage(picture(seed), f"good {seed}") for seed in range(70)]
    images[3:3] = [
        NewImage(b"not a picture", "text"),
        NewImage(picture(0)[:200], "half"),
        NewImage(tmp_path / "gone.png", "gone"),
        NewImage(picture(0), "odd metadata", {"nested": {"a": 1}}),
        NewImage(picture(0), "nan", {"x": float("nan")}),
    ]
    report = collection.add_many(images)
    reasons = {failure.id: failure.reason for failure in report.failed}
    assert report.added == len(collection) == 70
    assert "not an image" in reasons["text"]
    assert "incomplete" in reasons["half"]
    assert "No such file" in reasons["gone"]
    assert "not text, a number" in reasons["odd metadata"]
    assert "finite" in reasons["nan"]


def test_a_failed_replacement_keeps_the_image(collection):
    collection.add(picture(0), "a")
    before = collection.thumbnail("a")
    with pytest.raises(lookalike.UnreadableImageError, match="'a'"):
        collection.add(b"junk", "a")
    assert collection.thumbnail("a") == before


def test_an_id_may_be_longer_than_a_key(collection):
    id = "ü/" * 1000
    collection.add(picture(0), id)
    assert collection.ids() == [hit.id for hit in collection.search("fine")] == [id]


def test_a_folder_is_indexed_once(collection, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.PNG").write_bytes(picture(0))
    (tmp_path / "b.png").write_bytes(picture(1))
    assert collection.add_folder(tmp_path).added == 2
    again = collection.add_folder(tmp_path)
    assert (again.added, again.unchanged) == (0, 2)
    assert collection.ids() == ["b.png", "sub/a.PNG"]
    with pytest.raises(lookalike.NotFoundError, match="nowhere"):
        collection.add_folder(tmp_path / "nowhere")
