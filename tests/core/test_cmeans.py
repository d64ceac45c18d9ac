import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from lookalike_services.core import cmeans


def equation_3(points, centres):
    distances = np.linalg.norm(points[:, None].astype(float) - centres, axis=2)
    return 1 / ((distances[:, :, None] / distances[:, None, :]) ** 2).sum(axis=2)


def equation_1(points, partition):
    return (partition**2).T @ points / (partition**2).sum(axis=0)[:, None]


@pytest.mark.parametrize("iterations", [1, 5])
def test_each_iteration_follows_the_paper(iterations):
    points, centres = np.split(np.random.default_rng(0).random((1303, 5), np.float32), [1300])
    fitted = cmeans.fit(points, centres, tolerance=0, iterations=iterations)
    for _ in range(iterations):
        centres = equation_1(points, equation_3(points, centres))
    assert_allclose(fitted, centres, atol=1e-5)
    assert_allclose(cmeans.memberships(points, fitted), equation_3(points, centres), atol=1e-4)


def test_fitting_finds_separate_groups_and_settles():
    points = np.float32(np.repeat([0, 5, 9], [200, 50, 20]) + np.random.default_rng(0).normal(0, 0.2, 270))
    points = points[:, None]
    centres = cmeans.fit(points, np.float32([[1], [4], [6]]))
    assert_allclose(centres.ravel(), [0, 5, 9], atol=0.1)
    assert_allclose(equation_1(points, equation_3(points, centres)), centres, atol=1e-3)


def test_twice_the_distance_is_a_quarter_of_the_membership():
    assert_allclose(cmeans.memberships(np.float32([[1]]), np.float32([[0], [3]])), [[0.8, 0.2]])


def test_a_point_on_centres_belongs_to_them_alone():
    partition = cmeans.memberships(np.float32([[0], [2]]), np.float32([[0], [2], [2]]))
    assert_array_equal(partition, [[1, 0, 0], [0, 0.5, 0.5]])


@given(arrays(np.float32, st.tuples(st.integers(0, 9), st.just(2)), elements=st.floats(0, 1, width=32)))
def test_any_points_give_a_partition(points):
    partition = cmeans.memberships(points, cmeans.fit(points, cmeans.spread_start(points, points[:, 0], 3)))
    assert (partition >= 0).all()
    assert_allclose(partition.sum(axis=1), 1, atol=1e-5)
