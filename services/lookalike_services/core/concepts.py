"""Memberships of images in concepts: a rising curve over one dot product, at 0.5 where matches begin."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.core.whitening import unit

MOST_GROUPS, FEWEST_GROUPS, IMAGES_PER_GROUP = 256, 8, 8
ROUNDS = 3

PULL = 0.6
"""How far an image at the heart of a group moves to its mean, which averages the model's noise away."""

BELONGING = 0.55
"""At this cosine to a group the pull is halved. The only image of its kind stays as it is, and is found."""

SOFTNESS = 0.07

CUTS = (0.125, 0.145)
"""Less evidence than the first is never a match, and more than the second always is, in any collection."""

STANDING_OUT = 3.3
"""Between those two, a match is this many deviations above the collection's mean."""

DEVIATIONS = (0.02, 0.05)
"""The range in mixed collections. Keeping to it stops a tiny or a themed one from bending the curve."""

SLOPE = 0.65
"""Log odds for each deviation: gentle, so that in a conjunction no clause drowns the others."""

BEND = 1.0
"""From this many deviations below where it would reach 0.5, the curve heads for the cut instead."""

_LEAST_BEND = 0.01


@dataclass(frozen=True)
class Concepts:
    """A summary of the collection's embeddings, as groups of similar images. Without a model it is empty."""

    mean: Floats
    centres: Floats
    """The mean embedding of each group."""
    shares: Floats

    @classmethod
    def fit(cls, sample: Records) -> Self:
        """Spherical k-means about the mean. A few dozen images have no groups."""
        vectors = _embeddings(sample)
        mean = vectors.sum(axis=0) / max(len(vectors), 1)
        count = min(MOST_GROUPS, len(vectors) // IMAGES_PER_GROUP)
        if count < FEWEST_GROUPS or not vectors.size:
            return cls(mean, vectors[:0], np.empty(0, np.float32))
        centres = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
        for _ in range(ROUNDS):
            directions = unit(centres - mean)
            nearest = (vectors @ directions.T - directions @ mean).argmax(axis=1)
            groups, sizes = np.unique(nearest, return_counts=True)
            centres = np.array([vectors[nearest == group].mean(axis=0) for group in groups])
        return cls(mean, centres, (sizes / len(vectors)).astype(np.float32))

    def subjects(self, records: Records) -> Floats:
        """Each embedding, moved towards the groups that it belongs to."""
        vectors = _embeddings(records)
        cosines = unit(vectors - self.mean) @ unit(self.centres - self.mean).T
        pulls = np.exp((cosines - BELONGING) / SOFTNESS)
        pulls *= PULL / (1 + pulls.sum(axis=1, keepdims=True))
        return np.asarray(vectors * (1 - pulls.sum(axis=1, keepdims=True)) + pulls @ self.centres)

    def memberships(self, concept: Floats, evidence: Floats) -> Floats:
        """`evidence` is the dot product of the concept's vector with rows of the column "subjects"."""
        usual = self.mean @ concept
        deviation = np.clip(np.sqrt(self.shares @ np.square(self.centres @ concept - usual)), *DEVIATIONS)
        expected_cut = usual + STANDING_OUT * deviation
        cut = np.clip(expected_cut, *CUTS)
        # Clear misses are graded against the collection, which puts all concepts' misses on one scale.
        bend = min(expected_cut - BEND * deviation, cut - _LEAST_BEND)
        steepening = np.float32((expected_cut - cut) / (cut - bend))
        shifted = evidence + steepening * (
            np.clip(evidence, np.float32(bend), np.float32(cut)) - np.float32(bend)
        )
        odds_against = np.exp((np.float32(expected_cut) - shifted) * np.float32(SLOPE / deviation))
        return np.asarray(1 / (1 + odds_against), np.float32)


def _embeddings(records: Records) -> Floats:
    if "embedding" in (records.dtype.names or ()):
        return records["embedding"].astype(np.float32)
    return np.empty((len(records), 0), np.float32)
