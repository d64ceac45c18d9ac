import numpy as np
import pytest
from numpy.testing import assert_allclose

from lookalike_services.core.layout import DESCRIPTORS
from lookalike_services.core.paper_terms import PaperTerms
from lookalike_services.core.terms import TEXTURE_TERMS, Terms
from tests.extractor.pictures import described, grain, rgb, stripes

SHAPE = (256, 256)
LADDERS = {
    "fine": lambda step, seed: grain(SHAPE, (0.5, 2, 8)[step], seed=seed),
    "low contrast": lambda step, seed: grain(SHAPE, 1, (8, 30, 60)[step], seed),
    "isotropic": lambda step, seed: np.uint8(
        (0, 0.5, 1)[step] * stripes(SHAPE, 10, 45 * seed) + (1, 0.5, 0)[step] * grain(SHAPE, 1.5, seed=seed)
    ),
}


def on_all_scales(values):
    records = np.zeros(len(values), DESCRIPTORS.dtype)
    records["perceived"] = np.array(values)[:, None]
    return records


@pytest.mark.parametrize("vocabulary", [PaperTerms, Terms])
@pytest.mark.parametrize("lowest", LADDERS)
def test_terms_name_the_right_textures(vocabulary, lowest):
    steps, first = [2, 0, 1] * 3, TEXTURE_TERMS.index(lowest)
    records = described(rgb(LADDERS[lowest](step, index // 3)) for index, step in enumerate(steps))
    memberships = vocabulary.fit(records).memberships(records)
    assert memberships[:, first : first + 3].argmax(axis=1).tolist() == steps


def test_the_paper_terms_of_a_feature_sum_to_one(statistics, records):
    assert_allclose(statistics.paper_terms.memberships(records).reshape(-1, 3).sum(axis=1), 1, atol=1e-5)


def test_end_terms_keep_ranking_far_beyond_their_centres():
    terms = Terms.fit(on_all_scales([0.4, 0.45, 0.6]))
    low, medium, high = terms.memberships(on_all_scales(np.linspace(0, 1, 101)))[:, :3].T
    assert (np.diff(low) < 0).all()
    assert (np.diff(high) > 0).all()
    assert (np.diff(medium[:45]) > 0).all()
    assert (np.diff(medium[50:]) < 0).all()


def test_end_terms_cross_a_half_midway_between_centres():
    memberships = Terms.fit(on_all_scales([0.2, 0.4, 0.8])).memberships(on_all_scales([0.3, 0.6, 0.8]))
    assert_allclose([memberships[0, 0], memberships[1, 2], memberships[2, 2]], [0.5, 0.5, 0.947], atol=1e-3)


def test_a_uniform_collection_is_medium():
    records = on_all_scales([0.3] * 5)
    assert (Terms.fit(records).memberships(records)[:, 1::3] > 0.85).all()
