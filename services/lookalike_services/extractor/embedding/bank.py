"""The fixed captions against which any phrase is measured. Each model ships its embeddings of them."""

from lookalike_services.core.appearance import COLOURS

TEMPLATE = "a picture that includes {}"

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

_COLOURED = ("object", "cloth", "paint", "vehicle", "animal", "building", "plant", "clothing")

EVERYDAY = tuple(TEMPLATE.format(subject.strip()) for subject in _SUBJECTS.split(","))
BY_COLOUR = tuple(tuple(TEMPLATE.format(f"{colour} {noun}") for noun in _COLOURED) for colour in COLOURS)
