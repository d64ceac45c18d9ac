import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from lookalike_services.core.neighbours import nearest, smoothed
from lookalike_services.core.whitening import unit

RNG = np.random.default_rng(0)
TWO_GROUPS = unit(np.float32(np.eye(2, 32).repeat(32, axis=0) + RNG.normal(0, 0.1, (64, 32))))
SCORES = np.float32(np.repeat([0.3, 0.2], 32) + RNG.uniform(-0.1, 0.1, 64))


def test_the_nearest_come_in_order_and_exclude_the_row_itself():
    assert_array_equal(nearest(TWO_GROUPS, 3), np.argsort(-TWO_GROUPS @ TWO_GROUPS.T)[:, 1:4])


def test_smoothing_separates_groups_whose_scores_overlapped():
    drawn = smoothed(TWO_GROUPS, SCORES, 0.8)
    assert SCORES[:32].min() < SCORES[32:].max()
    assert SCORES.max() >= drawn[:32].min() > drawn[32:].max() > drawn.min() - 1e-6 >= SCORES.min()


def test_copies_among_strangers_are_not_outvoted():
    scores = SCORES.copy()
    scores[[40, 50]] = 0.9, 0.8
    assert_array_equal(np.argsort(-smoothed(TWO_GROUPS, scores, 0.8))[:2], [40, 50])


def test_the_order_of_rows_does_not_matter():
    backwards = smoothed(TWO_GROUPS[::-1], SCORES[::-1], 0.8)
    assert_allclose(backwards[::-1], smoothed(TWO_GROUPS, SCORES, 0.8), atol=1e-6)
