import numpy as np
import pytest
from scipy.stats import spearmanr

from lookalike.evaluation.ratings import FEATURES, match_rows, read_rows
from lookalike.evaluation.scratch import scratch_collection
from lookalike.evaluation.textures import TABLE_III_QUERIES, agreement, satisfying, spearman, table_iii
from tests.evaluation.pictures import write_textures


def test_spearman_agrees_with_scipy_on_ties():
    first, second = np.random.default_rng(0).integers(1, 6, (2, 40)).tolist()
    assert spearman(first, second) == pytest.approx(spearmanr(first, second).statistic)


def test_what_never_varies_has_no_correlation():
    assert spearman([1, 2, 3], [2, 2, 2]) is None
    assert spearman([1], [1]) is None


def test_a_middle_rating_contradicts_no_query():
    rated = {"middle": (3, 3, 3), "rocks": (5, 4, 1), "silk": (1, 2, 4), "slats": (4, 1, 5), "no": (2, 4, 3)}
    ratings = {id: dict(zip(FEATURES, values, strict=True)) for id, values in rated.items()}
    assert [satisfying(ratings, query) for query in TABLE_III_QUERIES] == [
        {"middle", "rocks"},
        {"middle", "silk"},
        {"middle", "slats"},
    ]


def test_reversed_ratings_reverse_the_agreement(client, tmp_path):
    (tmp_path / "ratings.csv").write_text(write_textures(tmp_path / "textures"))
    with scratch_collection(client, "none") as textures:
        textures.add_folder(tmp_path / "textures")
        ratings = match_rows(read_rows(tmp_path / "ratings.csv"), textures.ids())
        opposite = {id: {name: 6 - rated[name] for name in rated} for id, rated in ratings.items()}
        right, wrong = agreement(textures, ratings), agreement(textures, opposite)
        table = table_iii(textures, ratings)
    assert min(right.values()) > 0.5
    assert wrong == pytest.approx({name: -value for name, value in right.items()})
    assert [counts[25] for counts in table.values()] == [4, 4, 4]  # all 18 are shown, and 4 suit each query
