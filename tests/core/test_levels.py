import numpy as np
import pytest
from numpy.testing import assert_allclose

from lookalike_services.core.levels import LEVEL1, WEIGHTS, Levels, level1_rows, level2, qd_distances


def test_level_1_is_the_weighted_sum_of_three_distances_with_mean_one(records):
    records = records[:30]

    def euclidean(values):
        standard = values / values.std(axis=0)
        return np.linalg.norm(standard[:, None] - standard, axis=2)

    hamming = np.bitwise_count(records["bitmaps"][:, None] ^ records["bitmaps"]).sum(axis=2)
    parts = euclidean(records["moments"]), hamming, euclidean(records["cooccurrence"])
    expected = sum(weight * part / part.mean() for weight, part in zip(WEIGHTS, parts, strict=True))
    levels, rows = Levels.fit(records), level1_rows(records)
    assert_allclose([levels.level1(example, rows) for example in records[:, None]], expected, rtol=1e-4)


def test_level_1_reads_a_read_only_mapping_and_any_selection_of_it(statistics, records, tmp_path):
    level1_rows(records).tofile(tmp_path / "rows")
    mapped = np.memmap(tmp_path / "rows", LEVEL1, "r")
    expected = statistics.levels.level1(records[:1], level1_rows(records))
    assert_allclose(statistics.levels.level1(records[:1], mapped), expected)
    assert_allclose(statistics.levels.level1(records[:1], mapped[::3]), expected[::3])


def test_level_1_refuses_whole_records(statistics, records):
    with pytest.raises(ValueError, match="level1_rows"):
        statistics.levels.level1(records[:1], records)


def test_level_2_is_the_l1_distance_of_edge_shares(records):
    shares = records["edges"] / 255
    assert_allclose(level2(records[5:6], records), np.abs(shares - shares[5]).sum(axis=1), rtol=1e-6)


def test_qd_distances_are_euclidean_between_colour_shares(records):
    shares = records["centre"] / records["centre"].sum(axis=1, keepdims=True)
    expected = np.linalg.norm(shares[:4, None] - shares, axis=2)
    assert_allclose(qd_distances(records[:4], records), expected, rtol=1e-6)
