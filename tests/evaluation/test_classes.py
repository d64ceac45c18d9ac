import pytest

from lookalike import NotFoundError
from lookalike.evaluation import protocols
from lookalike.evaluation.classes import choose_queries, classes_of, evaluate_classes, measure
from lookalike.evaluation.scratch import scratch_collection
from tests.evaluation.pictures import write_classes


@pytest.fixture(scope="module")
def stripes(client, tmp_path_factory):
    with scratch_collection(client, "none") as collection:
        collection.add_folder(write_classes(tmp_path_factory.mktemp("stripes"), red=40, green=5, blue=80))
        yield collection


def test_a_class_is_a_top_folder_with_two_images_or_more():
    assert classes_of(["a/1", "a/deep/2", "lonely/1", "loose"]) == {"a": {"a/1", "a/deep/2"}}


def test_the_choice_of_queries_follows_the_seed():
    classes = classes_of([f"{name}/{n}" for name, size in (("a", 50), ("b", 2)) for n in range(size)])
    chosen = choose_queries(classes, 3, seed=1)
    assert [id[0] for id in chosen] == list("aaabb")
    assert chosen == choose_queries(classes, 3, seed=1) != choose_queries(classes, 3, seed=2)
    assert len(choose_queries(classes)) == 52


def test_plain_classes_score_all_that_their_size_allows(client, stripes):
    sessions = client.sessions()
    report = evaluate_classes(stripes, per_class=2)
    red, green = report.classes["red"], report.classes["green"]
    assert (red.precision_at_20, red.found_at_100, red.paper, red.paper_dr) == (1, 39, [1] * 5, [1] * 5)
    assert (green.precision_at_20, green.found_at_100, green.paper_dr) == (0.2, 4, [0.2] * 5)
    assert report.overall.queries == 6
    assert report.overall.precision_at_20 == pytest.approx((1 + 0.2 + 1) / 3)
    assert client.sessions() == sessions


def test_found_counts_five_pages_and_no_image_twice(stripes):
    assert protocols.found(stripes, "red/00.png", set(stripes.ids())) == 100


def test_wrong_marks_find_less(stripes):
    blue = classes_of(stripes.ids())["blue"]
    assert protocols.found(stripes, "blue/00.png", blue, 1) < protocols.found(stripes, "blue/00.png", blue)


def test_a_failed_measurement_leaves_no_session(client, stripes):
    sessions = client.sessions()
    queries = {"gone.png": frozenset(), **choose_queries(classes_of(stripes.ids()))}
    with pytest.raises(NotFoundError):
        measure(protocols.found, stripes, queries)
    assert client.sessions() == sessions
