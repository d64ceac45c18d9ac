import numpy as np
import pytest

from lookalike_services.core import regions
from lookalike_services.core.regions import COUNT, DIMENSIONS
from lookalike_services.extractor.embedding import grouping

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(0, 0.1, (300, COUNT, DIMENSIONS)).astype(np.float32)
BOXES = np.tile(np.arange(1, COUNT + 1)[:, None] / 255, 4)
STORED = np.array([regions.pack(each, BOXES, np.full(COUNT, 1 / COUNT)) for each in VECTORS])
ROWS = np.arange(len(STORED))


def test_a_picture_takes_little_room():
    assert STORED[0].nbytes == 1680


def test_products_are_unbiased_and_close():
    directions, chosen = (
        VECTORS[:3, 0] + VECTORS[3:6, 0],
        RANDOM.integers(COUNT, size=len(ROWS), dtype=np.uint8),
    )
    exact = directions @ VECTORS[ROWS, chosen].T
    estimated = regions.products(directions, STORED, ROWS, chosen)
    assert np.polyfit(exact.ravel(), estimated.ravel(), 1) == pytest.approx([1, 0], abs=0.04)
    assert np.corrcoef(exact.ravel(), estimated.ravel())[0, 1] > 0.92


def test_the_best_region_is_found_with_its_box():
    for row, region in (0, 0), (7, 9), (299, COUNT - 1):
        direction = VECTORS[row, region]
        products, chosen = regions.best(direction, STORED, ROWS)
        assert (products.argmax(), chosen[row]) == (row, region)
        assert products[row] == pytest.approx(direction @ direction, rel=0.03)
        assert regions.boxes(STORED, ROWS, chosen)[row] == pytest.approx(BOXES[region])


@pytest.mark.filterwarnings("error")
def test_a_picture_without_regions_has_its_whole_frame():
    stored, rows = np.array([STORED[0], np.zeros_like(STORED[0])]), np.arange(2)
    products, chosen = regions.best(np.zeros(DIMENSIONS, np.float32), stored, rows)
    assert np.isfinite(products[0]) and products[1] == -np.inf
    assert tuple(regions.boxes(stored, rows, chosen)[1]) == regions.WHOLE


def test_the_mean_vector_is_that_of_the_regions():
    assert np.corrcoef(regions.mean_vectors(STORED).ravel(), VECTORS.mean(axis=1).ravel())[0, 1] > 0.92


def test_a_small_odd_thing_gets_a_group_and_a_box_of_its_own():
    patches = RANDOM.normal(0, 0.1, (10, 10, 8)).astype(np.float32)
    patches[:, :5, 0] += 3
    patches[2:4, 6:9, 1] = patches[9, 9, 1] = 5  # with a stray patch of its kind, which its box leaves out
    members = grouping.groups(patches.reshape(100, 8), 3)
    odd = members[:, 26].argmax()
    assert sorted(members.sum(axis=1)) == [7, 43, 50]
    assert grouping.boxes(members)[odd] == pytest.approx([0.6, 0.2, 0.9, 0.4], abs=1e-6)


@pytest.mark.filterwarnings("error")
def test_a_flat_picture_has_its_whole_as_every_region():
    members = grouping.groups(np.ones((100, 8), np.float32), 3)
    assert grouping.boxes(members) == pytest.approx(np.tile(regions.WHOLE, (3, 1)), abs=1e-6)
