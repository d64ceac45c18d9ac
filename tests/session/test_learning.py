"""What adaptive search learns from examples and marks."""

import secrets

import pytest
import skimage.data

from lookalike import NewImage
from tests import pictures
from tests.extractor.pictures import poor_copy

LOOKS = {
    "stripes": lambda seed: pictures.stripes(seed, 9 + seed / 2, contrast=70),
    "blocks": lambda seed: pictures.blobs(seed, 20 + seed, contrast=70),
    "specks": lambda seed: pictures.blobs(seed, 2, contrast=65 + seed),
}
TINTS = ["red", "green", "blue"]


@pytest.fixture(scope="module")
def swatches(client):
    """Every tint in every look, by id such as "red/stripes/3"."""
    created = client.create_collection("swatches", model="none")
    created.add_many(
        NewImage(pictures.encode(pictures.tinted(draw(seed), tint)), f"{tint}/{look}/{seed}")
        for tint in TINTS
        for look, draw in LOOKS.items()
        for seed in range(8)
    )
    yield created
    client.delete_collection(created.name)


def ids(hits):
    return [hit.id for hit in hits]


def test_resemblance_is_a_membership(families):
    scores = {hit.id: hit.score for hit in families.search(image=pictures.families()["blue/4"], limit=40)}
    assert next(iter(scores)) == "blue/4" and scores["blue/4"] > 0.97
    assert all(score > 0.5 if id.startswith("blue/") else score < 0.1 for id, score in scores.items())


def test_each_of_several_examples_brings_its_own_kind(families):
    hits = families.search(like=["blue/4", "green/4"], min_score=0.5, limit=40)
    assert len(hits) == 18 and {id.split("/")[0] for id in ids(hits)} == {"blue", "green"}


def test_scores_do_not_depend_on_the_limit(swatches):
    assert swatches.search(like="red/blocks/0", limit=3) == swatches.search(like="red/blocks/0", limit=70)[:3]


@pytest.mark.parametrize(("wanted", "facet"), [("red", "colour"), ("stripes", "texture")])
def test_it_learns_which_facet_matters(swatches, wanted, facet):
    known = [id for id in swatches.ids() if id[-1] in "012"]
    session = swatches.start_session(
        relevant=[id for id in known if wanted in id],
        irrelevant=[id for id in known if wanted not in id],
        limit=15,
    )
    assert all(wanted in id for id in ids(session.hits))
    assert session.weighting.keys() == {"colour", "texture"}
    assert session.weighting[facet] > 0.6 and sum(session.weighting.values()) == pytest.approx(1)
    assert all((score > 0.5) == (wanted in id) for id, score in session.scores())


def test_ticks_do_not_override_the_words(swatches):
    session = swatches.start_session(
        "not red", relevant=[f"red/stripes/{seed}" for seed in range(3)], limit=10
    )
    assert all("stripes" in id and "red" not in id for id in ids(session.hits))


def test_a_wrong_tick_is_outvoted(swatches):
    session = swatches.start_session(
        relevant=["red/blocks/0", "red/blocks/1", "red/blocks/2", "blue/specks/0"],
        irrelevant=["blue/specks/1", "blue/specks/2", "blue/specks/3"],
        limit=5,
    )
    assert all(id.startswith("red/blocks") for id in ids(session.hits))
    scores = dict(session.scores())
    assert scores["blue/specks/4"] < 0.5 <= scores["blue/specks/0"] < scores["red/blocks/0"]


def test_a_page_without_a_tick_leads_elsewhere(swatches):
    session = swatches.start_session("red", limit=24, irrelevant=[f"red/specks/{seed}" for seed in range(4)])
    assert all(id.startswith(("red/blocks", "red/stripes")) for id in ids(session.hits)[:16])


def test_a_session_survives_losing_its_only_tick(swatches):
    session = swatches.start_session(relevant="red/blocks/0", limit=5)
    assert len(session.feedback(irrelevant="red/blocks/0")) == 5
    assert all(0 <= score < 0.5 for _, score in session.scores())


def test_with_a_model_copies_match_and_ticks_outweigh_a_vague_phrase(client, siglip2):
    photos = {name: getattr(skimage.data, name)() for name in ("astronaut", "chelsea", "coffee", "rocket")}
    created = client.create_collection(f"test-{secrets.token_hex(4)}", model=siglip2)
    created.add_many(
        NewImage(pictures.encode(pixels[cut:, 2 * cut :], "JPEG"), f"{name}/{cut}")
        for name, pixels in photos.items()
        for cut in (0, 30, 60)
    )
    assert created.search(image=pictures.encode(poor_copy(photos["coffee"])))[0].id == "coffee/0"
    session = created.start_session("an animal", relevant="rocket/0", irrelevant="chelsea/0", limit=2)
    assert sorted(ids(session.hits)) == ["rocket/30", "rocket/60"]
    assert session.weighting.keys() == {"subject", "colour", "texture"}
    client.delete_collection(created.name)
