import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from lookalike_services.extractor.descriptors import colour, tamura
from lookalike_services.extractor.descriptors.cooccurrence import cooccurrence
from lookalike_services.extractor.descriptors.edges import edge_histogram
from tests.extractor import formulas
from tests.extractor.pictures import grain, stripes

GREY = [
    (tamura.coarseness, formulas.coarseness),
    (tamura.contrast, formulas.contrast),
    (tamura.directionality, formulas.directionality),
    (cooccurrence, formulas.cooccurrence),
    (edge_histogram, formulas.edge_histogram),
]
COLOUR = [
    (colour.moments, formulas.moments),
    (lambda hsv: np.unpackbits(colour.bitmaps(hsv).view(np.uint8)), formulas.bitmaps),
    (colour.central_histogram, formulas.central_histogram),
]
CHEQUERS = np.uint8(np.indices((20, 20)).sum(axis=0) % 2 * 255)


@pytest.mark.parametrize(("size", "deviation"), [(0.4, 60), (2, 6), (6, 120)])
@pytest.mark.parametrize(("descriptor", "formula"), GREY)
def test_grey_descriptors_follow_their_formulas(descriptor, formula, size, deviation):
    grey = grain((32, 48), size, deviation)
    assert_allclose(descriptor(grey), formula(grey), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("descriptor", "formula"), COLOUR)
def test_colour_descriptors_follow_their_formulas(descriptor, formula):
    pixels = grain((32, 64, 3), 2, 70)
    assert_allclose(descriptor(pixels), formula(pixels), rtol=1e-5)


@pytest.mark.parametrize(("descriptor", "formula"), GREY[:3])
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 255)))
def test_tamura_features_follow_their_formulas_on_tiny_pictures(descriptor, formula, grey):
    assert_allclose(descriptor(grey), formula(grey), rtol=1e-5, atol=1e-6)


def test_coarseness_grows_with_the_grain():
    sizes = [tamura.coarseness(grain((256, 256), size)) @ np.arange(6) for size in (0.5, 1, 2, 4, 8)]
    assert (np.diff(sizes) > 0.3).all()


def test_black_and_white_has_full_contrast_in_its_own_block():
    grey = np.zeros((20, 20), np.uint8)
    grey[4:8, :4] = CHEQUERS[:4, :4]
    assert_allclose(tamura.contrast(grey), np.eye(25)[5])


@pytest.mark.parametrize(("degrees", "peak"), [(0, 0), (45, 4), (90, 8), (135, 12)])
def test_stripes_peak_in_their_direction(degrees, peak):
    assert tamura.directionality(stripes((64, 64), 12, degrees))[peak] > 0.9


def test_a_quarter_turn_only_shifts_the_direction_histogram():
    grey = grain((60, 90))
    assert_array_equal(tamura.directionality(np.rot90(grey)), np.roll(tamura.directionality(grey), 8))


def test_cooccurrence_of_a_chequerboard():
    # Straight neighbours are always seven levels apart, and diagonal ones equal.
    assert_allclose(cooccurrence(CHEQUERS), [0.5, math.log(2), 49 / 2, (1 / 50 + 1) / 2], atol=1e-4)


@pytest.mark.parametrize(("degrees", "kind"), [(0, 0), (90, 1), (45, 2), (135, 3)])
def test_edges_are_counted_by_kind_and_place(degrees, kind):
    grey = stripes((256, 256), 12, degrees)
    grey[:, :128] = 128
    histogram = edge_histogram(grey).reshape(4, 4, 4)
    assert not histogram[:, 0].any()
    assert (histogram[:, 3, kind] > 240).all()


def test_the_central_histogram_ignores_the_surroundings():
    pixels = np.zeros((8, 8, 3), np.uint8)
    pixels[2:6, 2:6] = 255, 0, 70
    assert_array_equal(colour.central_histogram(pixels), 16 * np.eye(64)[3 * 16 + 1])
