from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lookalike_services.core.layout import DESCRIPTORS
from lookalike_services.extractor.describe import describe
from tests.extractor.pictures import described, grain

SHAPES = [(1, 1), (2, 2), (3, 640), (640, 3), (1, 640), (37, 211), (640, 640)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fill", [0, 255, None])
def test_any_picture_gives_numbers(shape, fill):
    record = described([grain((*shape, 3)) if fill is None else np.full((*shape, 3), fill, np.uint8)])
    assert record.shape == (1,)
    assert [block.name for block in DESCRIPTORS.blocks if not np.isfinite(record[block.name]).all()] == []
    assert ((record["perceived"] >= 0) & (record["perceived"] <= 1)).all()


@pytest.mark.filterwarnings("error")
def test_every_proportion_gives_numbers():
    for height in range(8, 200, 3):
        assert np.isfinite(describe(grain((height, 200, 3)))["perceived"]).all()


def test_the_descriptors_fill_the_layout_exactly():
    blocks = describe(grain((50, 70, 3)))
    shapes = {name: values.shape for name, values in blocks.items()}
    assert shapes == {block.name: block.shape for block in DESCRIPTORS.blocks}


def test_a_picture_gives_the_same_bytes_on_every_thread():
    pictures = [grain((120, 90, 3), seed=seed) for seed in range(4)] * 8
    with ThreadPoolExecutor(4) as pool:
        records = list(pool.map(lambda pixels: described([pixels]).tobytes(), pictures))
    assert records == [described([pixels]).tobytes() for pixels in pictures]
    assert len(set(records)) == 4
