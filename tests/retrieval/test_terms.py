import numpy as np
import pytest
from PIL import ImageColor

import lookalike
from lookalike_services.core.appearance import COLOURS
from tests import pictures

pytestmark = pytest.mark.parametrize("method", ["adaptive", "paper"])

PAINTS = {name: name for name in COLOURS} | {"brown": "saddlebrown", "orange": "darkorange"}


def painted(*paints):
    return np.hstack([np.full((60, 60, 3), ImageColor.getrgb(paint)) for paint in paints])


@pytest.fixture(scope="module")
def swatches(client):
    lines = pictures.stripes(0, 12)
    looks = {name: painted(paint) for name, paint in PAINTS.items()} | {
        "red and blue": painted("red", "blue"),
        "upright": pictures.tinted(lines, "grey"),
        "level": pictures.tinted(lines.T, "grey"),
        "slanted": pictures.tinted(
            np.array([np.roll(row, at) for at, row in enumerate(lines[:, :120])]), "grey"
        ),
    }
    created = client.create_collection("swatches", model="none")
    created.add_many(lookalike.NewImage(pictures.encode(pixels), id) for id, pixels in looks.items())
    yield created
    client.delete_collection(created.name)


def matches(collection, words, method):
    return {hit.id for hit in collection.search(words, min_score=0.5, method=method)}


@pytest.mark.parametrize("colour", COLOURS)
def test_a_colour_matches_its_own_paint_and_no_other(swatches, method, colour):
    assert matches(swatches, colour, method) & set(COLOURS) == {colour}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("vertical and not vivid", {"upright"}),
        ("horizontal", {"level"}),
        ("diagonal", {"slanted"}),
        ("red and blue", {"red and blue"}),
        ("red without blue", {"red"}),
        ("black and white", {"black", "grey", "white", "upright", "level", "slanted"}),
        ("bright muted", {"white"}),
        ("dark and not vivid", {"black"}),
        ("directional horizontal", {"level"}),
    ],
)
def test_the_matches_are_what_the_words_say(swatches, method, words, expected):
    assert matches(swatches, words, method) == expected


def test_colours_do_not_depend_on_the_collection(swatches, collection, method):
    collection.add(pictures.encode(painted("red")), id="red")
    assert collection.search("red", method=method)[0].score == swatches.search("red", method=method)[0].score
    assert matches(collection, "green or blue", method) == set()


def test_an_example_mixes_with_terms(families, method):
    hits = families.search('like("blue/4") and vertical and not red', method=method, limit=9)
    assert {hit.id.split("/")[0] for hit in hits} == {"blue"}
    assert list(hits[0].explanation) == ['like("blue/4")', "vertical", "red"]


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ({"words": "corse"}, "Did you mean 'coarse'.*--change-model siglip2"),
        ({"words": "tiles"}, "The terms are: fine, .*--change-model siglip2"),
        ({"text": "coarse"}, "Cannot search for the text 'coarse'.*--change-model siglip2"),
    ],
)
def test_concepts_need_a_model(families, method, query, complaint):
    with pytest.raises(lookalike.QueryError, match=complaint):
        families.search(**query, method=method)
