import numpy as np
import pytest

import lookalike
from lookalike_services.core.models import layout_for
from lookalike_services.extractor.decoding import decode
from tests import pictures
from tests.benchmarks.synthesize import NAME, Seeds, synthesize
from tests.benchmarks.variations import Variations
from tests.extractor.pictures import described

MODEL = "siglip2:768:int8"


@pytest.fixture(scope="module")
def seeds():
    """Real descriptors, and vectors that lie around one centre for each family."""
    families, random = pictures.families(each=40), np.random.default_rng(0)
    classes = [id.partition("/")[0] for id in families]
    descriptors = described(decode(content).pixels for content in families.values())
    records = np.zeros(len(families), layout_for(MODEL).dtype)
    for name in descriptors.dtype.names:
        records[name] = descriptors[name]
    centres = {name: random.standard_normal(768) for name in pictures.TINTS}
    vectors = [centres[name] + random.standard_normal(768) / 2 for name in classes]
    records["embedding"] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return Seeds(MODEL, records, classes)


def test_variations_are_seeded_valid_and_no_copies(seeds):
    variations = Variations(seeds.records, seeds.classes)
    (records, origins), (again, _) = (variations.draw(500, np.random.default_rng(1)) for _ in range(2))
    assert records.tobytes() == again.tobytes()
    for name in ("coarseness", "directionality"):
        assert records[name].min() >= 0
        assert records[name].sum(axis=1) == pytest.approx(1, abs=1e-3)
    vectors = records["embedding"].astype(np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-2)
    to_seeds = (vectors * seeds.records["embedding"][origins]).sum(axis=1)
    assert 0.8 < np.median(to_seeds) < 0.95


def test_a_server_searches_what_was_written(seeds, tmp_path):
    synthesize(seeds, 300, tmp_path)
    with pytest.raises(FileExistsError, match="new folder"):
        synthesize(seeds, 10, tmp_path)
    with lookalike.local(tmp_path) as client:
        collection = client.collection(NAME)
        assert collection.ids() == sorted(map(str, range(300)))
        wanted = collection.get("7")[0].metadata["class"]
        assert {hit.metadata["class"] for hit in collection.search(like="7")} == {wanted}
        assert [hit.id for hit in collection.search(like="7", filter={"tag": "rare"})] == ["0"]
        assert len(collection.search("coarse", group_by="product", limit=300)) == 75
