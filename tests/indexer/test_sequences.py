"""Random sequences of writes, against a dictionary."""

from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike import NewImage
from lookalike.evaluation.scratch import scratch_collection
from tests.pictures import picture

IDS = st.sampled_from("abcde")
TAGS = st.sampled_from([None, "oak", "pine"])
STEPS = st.one_of(
    st.tuples(st.just("add"), st.lists(st.tuples(IDS, st.integers(0, 3), TAGS), min_size=1, max_size=4)),
    st.tuples(st.just("delete"), st.lists(IDS, max_size=3)),
    st.tuples(st.just("tag"), st.tuples(IDS, TAGS)),
    st.tuples(st.just("search"), st.none()),
)


def assert_same(collection, model):
    expected = {id: (len(picture(seed)), tag) for id, (seed, tag) in model.items()}
    for images in (collection.search("fine", limit=99), list(collection.images())):
        assert len(images) == len(collection) == len(model)
        assert {
            image.id: (image.metadata["bytes"], image.metadata.get("tag")) for image in images
        } == expected
    oaks = collection.search("fine", filter={"tag": "oak"})
    assert {hit.id for hit in oaks} == {id for id, (_, tag) in model.items() if tag == "oak"}
    for seed in {seed for seed, _ in model.values()}:
        assert model[collection.search(image=picture(seed), method="paper")[0].id][0] == seed


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=4, max_size=12))
def test_a_collection_behaves_like_a_dictionary(client, steps):
    model = {}
    with scratch_collection(client, "none") as collection:
        for action, argument in steps:
            if action == "add":
                images = [NewImage(picture(seed), id, tag and {"tag": tag}) for id, seed, tag in argument]
                assert collection.add_many(images).failed == []
                for id, seed, tag in argument:
                    model[id] = seed, tag or model.get(id, (None, None))[1]
            elif action == "delete":
                assert collection.delete(argument) == sum(bool(model.pop(id, None)) for id in argument)
            elif action == "tag" and argument[0] in model:
                id, tag = argument
                collection.update_metadata({id: {"tag": tag}})
                model[id] = model[id][0], tag
            else:
                assert_same(collection, model)
        assert_same(collection, model)
