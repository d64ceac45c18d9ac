import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def image_sets():
    """The folder that holds the research image sets, which may not be redistributed."""
    folder = Path(os.environ.get("LOOKALIKE_IMAGE_SETS", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set LOOKALIKE_IMAGE_SETS to run the tests on real image sets")
    return folder
