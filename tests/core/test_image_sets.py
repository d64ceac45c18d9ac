"""What the descriptors promise about real pictures, beyond the rankings that evaluation measures."""

import csv

import numpy as np
import pytest
from scipy.stats import spearmanr

from lookalike_services.core.statistics import Statistics
from lookalike_services.core.terms import TEXTURE_TERMS
from lookalike_services.extractor.decoding import decode
from tests.extractor.pictures import described, poor_copy


@pytest.fixture(scope="module")
def brodatz(image_sets):
    ratings = list(csv.DictReader((image_sets / "brodatz-ratings.csv").read_text().splitlines()))
    pictures = [
        decode((image_sets / "brodatz" / f"{row['image']}.gif").read_bytes()).pixels for row in ratings
    ]
    records = described(pictures)
    return ratings, pictures, records, Statistics.fit(records)


@pytest.mark.parametrize(
    ("term", "feature"),
    [("coarse", "coarseness"), ("high contrast", "contrast"), ("directional", "directionality")],
)
def test_terms_agree_with_the_ratings(brodatz, term, feature):
    ratings, _, records, statistics = brodatz
    memberships = statistics.terms.memberships(records)[:, TEXTURE_TERMS.index(term)]
    assert spearmanr(memberships, [int(row[feature]) for row in ratings]).statistic >= 0.85


def test_a_quarter_turn_keeps_directionality(brodatz):
    _, pictures, records, statistics = brodatz
    turned = described(np.rot90(pixels) for pixels in pictures)
    for vocabulary in statistics.terms, statistics.paper_terms:
        assert np.abs(vocabulary.memberships(turned) - vocabulary.memberships(records))[:, 6:].max() < 0.05


def test_a_poor_copy_gets_about_the_same_words(brodatz):
    _, pictures, records, statistics = brodatz
    copies = described(map(poor_copy, pictures))
    assert np.abs(statistics.terms.memberships(copies) - statistics.terms.memberships(records)).mean() < 0.03


def test_a_poor_copy_finds_its_original(image_sets):
    pictures = [decode(path.read_bytes()).pixels for path in sorted(image_sets.glob("wang/*/*.jpg"))]
    records = described(pictures)
    fusion = Statistics.fit(records).fusion
    similarities = fusion.vectors(described(map(poor_copy, pictures))) @ fusion.vectors(records).T
    assert np.mean(similarities.argmax(axis=1) == np.arange(len(pictures))) >= 0.97
