import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lookalike_services.core.layout import DESCRIPTORS, Block, Layout
from lookalike_services.core.levels import level1_rows, level2, qd_distances
from lookalike_services.core.statistics import Statistics


def everything(statistics, example, records):
    return [
        statistics.fusion.vectors(records),
        statistics.paper_terms.memberships(records),
        statistics.terms.memberships(records),
        statistics.levels.level1(example, level1_rows(records)),
        level2(example, records),
        qd_distances(records, records),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sample", [[], [0], [0, 1], [0] * 40, [0, 1] * 20, list(range(60))], ids=len)
@pytest.mark.parametrize("count", [0, 1, 5])
def test_any_sample_serves_any_records(records, sample, count):
    results = everything(Statistics.fit(records[sample]), records[:1], records[:count])
    shapes = [(count, 192), (count, 9), (count, 9), (count,), (count,), (count, count)]
    assert [(result.shape, result.dtype) for result in results] == [(shape, np.float32) for shape in shapes]
    assert all(np.isfinite(result).all() for result in results)
    assert_allclose(np.linalg.norm(results[0], axis=1), 1, atol=1e-5)
    assert all(((memberships >= 0) & (memberships <= 1)).all() for memberships in results[1:3])


def test_fitting_is_deterministic_and_ignores_extra_fields(statistics, records):
    wider = np.ones(len(records), Layout((Block("extra", "u1", (3,)), *DESCRIPTORS.blocks)).dtype)
    wider[list(records.dtype.names)] = records
    assert Statistics.fit(wider).to_bytes() == statistics.to_bytes()


def test_a_replica_computes_the_same_from_the_bytes(statistics, records):
    replica = Statistics.from_bytes(statistics.to_bytes())
    results = (everything(either, records[:1], records) for either in (replica, statistics))
    for copied, original in zip(*results, strict=True):
        assert_array_equal(copied, original)
