from lookalike import NewImage
from tests.benchmarks.copies import found_first, recall_and_precision, wang_copies
from tests.core.test_copies import copy_of, scene
from tests.pictures import encode


def groups(collection):
    return [(group.exact, [image.id for image in group.images]) for group in collection.duplicates()]


def test_groups_follow_the_collection(collection):
    assert groups(collection) == []
    a, b, c = (encode(scene(seed)) for seed in range(3))
    contents = {"a": a, "a small": copy_of(a), "a large": copy_of(a, 1.5), "b": b, "b again": b, "c": c}
    collection.add_many(NewImage(content, id) for id, content in contents.items())
    assert groups(collection) == [(False, ["a large", "a", "a small"]), (True, ["b", "b again"])]

    collection.delete("a large")
    collection.add(c, "b again")
    assert sorted(groups(collection)) == [(False, ["a", "a small"]), (True, ["b again", "c"])]


def test_different_pictures_make_no_group(families):
    assert groups(families) == []


def test_copies_of_photographs_are_found(collection, image_sets):
    collection.add_folder(image_sets / "wang")
    copies = wang_copies(image_sets)
    assert len(copies) == 200
    assert found_first(collection, copies) >= 0.97
    recall, precision = recall_and_precision(collection, copies)
    assert recall >= 0.95
    assert precision >= 0.98
