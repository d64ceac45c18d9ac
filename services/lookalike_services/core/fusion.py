"""The descriptors fused into one unit vector, whose dot product is the adaptive similarity."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.core.themes import Themes
from lookalike_services.core.whitening import Whitening, unit

COLOUR_WEIGHTS = {"palette": 1.0, "colour_covariance": 1.0, "centre": 0.35}
TEXTURE_WEIGHTS = {"texture_covariance": 1.0, "directionality": 0.4, "edges": 0.2, "contrast": 0.2}

_WIDTH = 96
DIMENSIONS = 2 * _WIDTH
FACETS = {"colour": slice(0, _WIDTH), "texture": slice(_WIDTH, DIMENSIONS)}
"""Which dimensions of a fused vector say what."""

_ROOTED = {"centre", "directionality", "edges", "contrast"}  # so that large bins do not drown small ones
_BATCH = 4096


@dataclass(frozen=True)
class Fusion:
    colour: Whitening
    texture: Whitening
    themes: Themes

    @classmethod
    def fit(cls, sample: Records) -> Self:
        colour, texture = (
            Whitening.fit(_parts(sample, weights), list(weights.values()), _WIDTH)
            for weights in (COLOUR_WEIGHTS, TEXTURE_WEIGHTS)
        )
        return cls(colour, texture, Themes.fit(_joined(colour, texture, sample)))

    def columns(self, records: Records) -> dict[str, Floats]:
        return {"vectors": self.vectors(records)}

    def vectors(self, records: Records) -> Floats:
        """Shape (n, `DIMENSIONS`). Dot products run from -1 to 1, and are near 0 for unrelated images."""
        vectors = np.empty((len(records), DIMENSIONS), np.float32)
        for start in range(0, len(records), _BATCH):
            batch = slice(start, start + _BATCH)
            vectors[batch] = self.themes.apply(_joined(self.colour, self.texture, records[batch]))
        return vectors


def _parts(records: Records, weights: dict[str, float]) -> list[Floats]:
    blocks = {name: records[name].astype(np.float32) for name in weights}
    return [np.sqrt(values) if name in _ROOTED else values for name, values in blocks.items()]


def _joined(colour: Whitening, texture: Whitening, records: Records) -> Floats:
    facets = colour.apply(_parts(records, COLOUR_WEIGHTS)), texture.apply(_parts(records, TEXTURE_WEIGHTS))
    # The offset gives a direction to an image that is the collection's mean, as an only image is.
    return unit(np.hstack([unit(facet + np.float32(1e-6)) for facet in facets]))
