import numpy as np
import pytest
from lookalike_services.core.reference import BANK, Reference
from skimage import data

import lookalike
from lookalike.v1 import extractor_pb2, indexer_pb2
from lookalike_services.core.concepts import Concepts
from lookalike_services.core.whitening import unit
from lookalike_services.retrieval.phrases import BANKS
from tests import pictures

WIDTH = 256
SUBJECTS = np.eye(WIDTH, dtype=np.float32)


def embedded(subjects):
    """Records that share one direction, as a model's do, and lean towards their subject's."""
    records = np.zeros(len(subjects), [("embedding", "<f2", (WIDTH,))])
    noise = np.random.default_rng(0).normal(0, 0.008, (len(subjects), WIDTH))
    records["embedding"] = SUBJECTS[-1] + 0.18 * SUBJECTS[subjects] + noise
    return records


def memberships(records, subject, sample=None):
    concepts = Concepts.fit(records if sample is None else sample)
    return concepts.memberships(SUBJECTS[subject], concepts.subjects(records) @ SUBJECTS[subject])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("own", "others"), [(1, 0), (1, 9), (1, 999), (50, 450), (200, 200), (400, 0)])
def test_the_matches_are_found_whatever_their_share(own, others):
    subjects = np.r_[np.zeros(own, int), 1 + np.arange(others) % 7]
    assert ((memberships(embedded(subjects), 0) >= 0.5) == (subjects == 0)).all()
    assert memberships(embedded(subjects), 20).max() < 0.5


def test_a_subject_that_the_sample_missed_is_found():
    assert memberships(embedded([0]), 0, sample=embedded(1 + np.arange(500) % 7)) >= 0.5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("copies", [0, 100])
def test_no_images_or_identical_ones_are_a_sample_too(copies):
    assert memberships(embedded([0]), 0, sample=np.repeat(embedded([0]), copies)) >= 0.5


def test_what_all_captions_share_is_no_evidence():
    rng = np.random.default_rng(0)
    captions = unit(np.float32(SUBJECTS[-1] + rng.normal(0, 0.03, (103, WIDTH))))
    concept = Reference.fit(captions[3:]).concept(captions[:3])
    assert np.linalg.norm(concept) == pytest.approx(1)
    assert concept @ captions[3:].mean(axis=0) == pytest.approx(0, abs=0.01)
    assert concept @ captions[:3].mean(axis=0) > 0.15


@pytest.fixture(scope="module")
def photos(client, siglip):
    """Public-domain pictures that come with scikit-image."""
    created = client.create_collection("concepts", model=siglip)
    names = ("astronaut", "brick", "camera", "chelsea", "coffee", "coins", "grass", "rocket")
    created.add_many(lookalike.NewImage(pictures.encode(getattr(data, name)()), name) for name in names)
    yield created
    client.delete_collection(created.name)


@pytest.mark.parametrize("method", ["adaptive", "paper"])
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("cat", {"chelsea"}),
        ("cat or coffee", {"chelsea", "coffee"}),
        ("coffee and cup", {"coffee"}),
        ("(cat or coins) and not black and white", {"chelsea"}),
        ("(cat or coffee) without cup", {"chelsea"}),
        ("cat and coffee", set()),
        ("giraffe or pizza or bicycle or violin or sailing boat", set()),
    ],
)
def test_a_half_is_where_the_matches_end(photos, method, words, expected):
    assert {hit.id for hit in photos.search(words, min_score=0.5, method=method)} == expected


def test_text_is_one_phrase_that_joins_the_words(photos):
    hits = photos.search("not red or dark", text='A cat (not  12" tall')
    assert hits.understood == r'(NOT red OR dark) AND "a cat (not 12\" tall"'
    assert hits[0].id == "chelsea" and list(hits[0].explanation) == ["red", "dark", 'a cat (not 12" tall']


def test_a_quoted_term_is_a_concept_with_its_own_explanation(photos):
    assert list(photos.search('orange or "orange"')[0].explanation) == ["orange", '"orange"']


def test_a_score_does_not_depend_on_the_limit(photos):
    assert photos.search("cat or rocket", limit=2) == photos.search("cat or rocket", limit=8)[:2]


def test_a_session_keeps_its_concepts(photos):
    session = photos.start_session("cat or coins or rocket", limit=1)
    seen = {session.hits[0].id}
    session.feedback(relevant=[], reject_unmarked=False)
    assert len(seen | {session.hits[0].id}) == 2
    assert seen | {session.hits[0].id} < {"chelsea", "coins", "rocket"}


@pytest.mark.parametrize(
    ("query", "complaint"),
    [({"words": " or ".join(map(str, range(65)))}, "concepts"), ({"text": "x" * 2001}, "characters")],
)
def test_a_query_past_a_limit_is_refused(families, query, complaint):
    with pytest.raises(lookalike.LookalikeError, match=f"Too many {complaint}"):
        families.search(**query)


def test_the_stored_bank_is_what_the_model_makes(client, photos, siglip, tmp_path):
    call = client._transport.call
    model = call(indexer_pb2.ReadFeedRequest(collection=photos.name), indexer_pb2.ReadFeedResponse).model
    request = extractor_pb2.EmbedPhrasesRequest(model=model, phrases=BANK)
    made = np.frombuffer(call(request, extractor_pb2.EmbedPhrasesResponse).vectors, "<f4").reshape(
        len(BANK), -1
    )
    fresh, stored = tmp_path / f"{siglip}.npy", np.load(BANKS / f"{siglip}.npy")
    np.save(fresh, made.astype("<f2"))
    assert stored.shape == made.shape and (stored * made).sum(axis=1).min() > 0.97, f"Copy {fresh} to {BANKS}"
