"""The quality that the product promises on the papers' own image sets, through the SDK."""

import io
from functools import partial
from statistics import fmean

import pytest
from PIL import Image

from lookalike import NewImage
from lookalike.evaluation import protocols
from lookalike.evaluation.classes import choose_queries, classes_of, mean_curve, measure
from lookalike.evaluation.ratings import match_rows, read_rows
from lookalike.evaluation.scratch import scratch_collection
from lookalike.evaluation.textures import table_iii
from tests.docs.manual import published, rows


@pytest.fixture(scope="module")
def wang(image_sets, client):
    with scratch_collection(client, "none") as collection:
        assert collection.add_folder(image_sets / "wang").added == 1000
        yield collection


@pytest.fixture(scope="module")
def brodatz(image_sets, client):
    with scratch_collection(client, "none") as collection:
        assert collection.add_folder(image_sets / "brodatz").added == 112
        yield collection


def over_every_query(protocol, collection):
    scores = measure(protocol, collection, choose_queries(classes_of(collection.ids())))
    assert len(scores) == len(collection)
    return scores.values()


def test_paper_rounds_on_wang(wang):
    alone, described = (
        mean_curve(over_every_query(partial(protocols.paper_rounds, method=method), wang))
        for method in ("paper_dr", "paper")
    )
    assert alone[0] == described[0]
    assert described[1] >= alone[1] + 0.05
    for curve, row in zip(
        (alone, described), rows("docs/evaluation.md", "Queries", "Method")[2:], strict=True
    ):
        assert curve == pytest.approx(list(map(float, row[2:])), abs=0.02)


def test_adaptive_precision_on_wang(wang):
    expected = published("P@20, every image a query", "lookalike", column=3)
    assert fmean(over_every_query(protocols.precision, wang)) == pytest.approx(expected, abs=0.02)


def test_adaptive_table_iii(brodatz, image_sets):
    ratings = match_rows(read_rows(image_sets / "brodatz-ratings.csv"), brodatz.ids())
    expected = int(rows("docs/evaluation.md", "Query", "Source")[-1][-1])
    assert sum(counts[25] for counts in table_iii(brodatz, ratings).values()) == pytest.approx(
        expected, abs=0.02 * 75
    )


@pytest.mark.parametrize(
    ("term", "texture", "places"), [("directional", "D49.gif", 3), ("coarse", "D48.gif", 5)]
)
def test_the_most_extreme_textures_lead_their_terms(brodatz, term, texture, places):
    assert texture in [hit.id for hit in brodatz.search(term, limit=places)]


def test_a_quarter_turn_keeps_directionality(client, image_sets):
    paths = sorted((image_sets / "brodatz").glob("*.gif"))

    def turned(path):
        file = io.BytesIO()
        with Image.open(path) as picture:
            picture.transpose(Image.Transpose.ROTATE_90).save(file, "BMP")
        return NewImage(file.getvalue(), f"turned {path.name}")

    with scratch_collection(client, "none") as both:
        assert both.add_folder(image_sets / "brodatz").added == both.add_many(map(turned, paths)).added == 112
        for method in ("paper", "adaptive"):
            for term in ("isotropic", "medium directionality", "directional"):
                score = {hit.id: hit.score for hit in both.search(term, method=method, limit=224)}
                move, name = max((abs(score[p.name] - score[f"turned {p.name}"]), p.name) for p in paths)
                assert move < 0.05, (method, term, name)
