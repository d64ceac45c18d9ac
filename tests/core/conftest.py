import pytest

from lookalike_services.core.statistics import Statistics
from tests.extractor.pictures import described, grain


@pytest.fixture(scope="package")
def records():
    return described(grain((64, 96, 3), 0.5 + seed % 7, 10 + seed, seed) for seed in range(60))


@pytest.fixture(scope="package")
def statistics(records):
    return Statistics.fit(records)
