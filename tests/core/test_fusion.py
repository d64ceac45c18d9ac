import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from lookalike_services.core.fusion import FACETS
from lookalike_services.core.themes import Themes
from lookalike_services.core.whitening import Whitening, unit


def test_a_vector_does_not_depend_on_its_batch(statistics, records):
    alone = np.concatenate([statistics.fusion.vectors(record) for record in records[:, None]])
    assert_allclose(statistics.fusion.vectors(np.tile(records, 70)), np.tile(alone, (70, 1)), atol=1e-5)


def test_each_facet_follows_its_own_descriptors(statistics, records):
    mixed = records[:1].copy()
    for name in "palette", "colour_covariance", "centre":
        mixed[name] = records[-1][name]
    blend, first, last = statistics.fusion.vectors(np.concatenate([mixed, records[[0, -1]]]))
    for facet, source, other in (FACETS["colour"], last, first), (FACETS["texture"], first, last):
        assert blend[facet] @ source[facet] > 0.4 > 0.2 > blend[facet] @ other[facet]


def test_whitening_ignores_units_and_removes_correlation():
    rng = np.random.default_rng(0)
    first, second = np.float32(rng.normal(size=(2, 500, 3)) @ rng.normal(size=(3, 3)))

    def whitened(parts):
        return Whitening.fit(parts, [1, 0.5], 4).apply(parts)

    plain, rescaled = whitened([first, second]), whitened([first, 1000 * second + 7])
    assert_allclose(plain @ plain.T, rescaled @ rescaled.T, atol=1e-3)
    assert_allclose(np.corrcoef(plain.T), np.eye(4), atol=1e-4)


def test_themes_draw_a_group_together():
    vectors = unit(
        np.float32(np.eye(4, 32).repeat(16, axis=0) + np.random.default_rng(0).normal(0, 0.2, (64, 32)))
    )
    drawn = Themes.fit(vectors).apply(vectors)
    assert (drawn[:16] @ drawn[:16].T).mean() > (vectors[:16] @ vectors[:16].T).mean() + 0.03
    assert_array_equal((drawn @ vectors.T).argmax(axis=1), np.arange(64))
