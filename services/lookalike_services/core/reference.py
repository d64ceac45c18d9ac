"""A fixed bank of everyday phrases, against which any phrase is measured.

A model's raw similarity is high for whatever sounds like a caption. What is left of a phrase once all that
it shares with the bank is taken away has one scale for every phrase, and owes nothing to the collection.
"""

from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.core.whitening import unit

TEMPLATES = ("a photo of {}", "a picture with {} in it", "a photo of something with {}")
"""A concept may be the subject of a picture, a part of it, or a property."""

SHRINKAGE = 0.008
"""Directions in which the bank varies much more than this are damped."""

_SUBJECTS = """
    a person, a child, a crowd, a family, a face, a hand, a worker, an athlete, a musician, a couple,
    a baby, a costume,
    a pet, a wild animal, a farm animal, an insect, a fish, a reptile, a songbird, a rodent, a sea creature,
    a predator, a herd, a shell,
    a houseplant, a blossom, a vegetable, a fruit, a mushroom, a bush, a crop, a branch, moss, seeds,
    a lawn, woodland,
    a landscape, a coast, a river, a lake, a wilderness, a cave, a cliff, a meadow, a swamp, a glacier,
    the countryside, an island,
    the weather, a storm, fog, the night, dawn, winter, summer, autumn, fire, smoke, outer space,
    an underwater scene,
    a town, a village, a tower, a monument, a factory, a shop, a stadium, a station, a harbour,
    a place of worship, a farm, a highway,
    a room, a kitchen, a bedroom, an office, a bathroom, a classroom, a restaurant, a hospital, a workshop,
    a museum, a corridor, a staircase,
    a vehicle, a truck, a bicycle, a ship, an aircraft, a railway, a motorcycle, a machine, an engine,
    a wheel, traffic, a construction site,
    a meal, a drink, a dessert, bread, meat, a salad, a snack, a bottle, a cup, a plate, a pot, groceries,
    furniture, a chair, a table, a lamp, a shelf, a curtain, a carpet, a mirror, a clock, a box, a basket,
    a fence,
    clothing, a shoe, a hat, a bag, jewellery, a dress, a uniform, glasses, cosmetics, a toy, a game,
    a ball,
    a tool, a computer, a phone, a camera, an appliance, a cable, a weapon, a musical instrument, a book,
    money, medicine, rubbish,
    a painting, a drawing, a sculpture, a cartoon, a poster, a logo, a map, a chart, a document,
    a screenshot, a sign, handwriting,
    a party, a ceremony, a meeting, a concert, a sport, a race, a holiday, a parade, cooking, dancing,
    travel, work,
    fabric, metal, timber, plastic, paper, leather, concrete, pottery, gravel, soil, fur, liquid,
    a pattern, a texture, a surface, an object, a shape, a shadow, a light, a blur, a close-up,
    an aerial view, a portrait, a microscope slide
"""

BANK = tuple(
    template.format(subject.strip()) for subject, template in zip(_SUBJECTS.split(","), cycle(TEMPLATES))
)


def captions(phrase: str) -> list[str]:
    return [template.format(phrase) for template in TEMPLATES]


@dataclass(frozen=True)
class Reference:
    common: Floats
    """The direction that all captions share."""
    axes: Floats
    damping: Floats
    """The share of each axis that is taken away."""

    @classmethod
    def fit(cls, bank: Floats) -> Self:
        """From the embeddings of `BANK`."""
        common = unit(bank.mean(axis=0, keepdims=True))
        distinct = _apart_from(common, bank)
        _, spreads, axes = np.linalg.svd(distinct - distinct.mean(axis=0), full_matrices=False)
        return cls(common, axes, 1 - (1 + np.square(spreads) / len(bank) / SHRINKAGE) ** -0.5)

    def concept(self, embedded_captions: Floats) -> Floats:
        """The unit vector of a concept, from the embeddings of its `captions`."""
        distinct = _apart_from(self.common, embedded_captions.mean(axis=0, keepdims=True))
        damped: Floats = distinct - np.dot(distinct @ self.axes.T * self.damping, self.axes)
        return unit(damped).ravel()


def _apart_from(direction: Floats, vectors: Floats) -> Floats:
    return unit(np.asarray(vectors - vectors @ direction.T * direction, np.float32))
