import contextlib
import cProfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lookalike_services.retrieval.language.dates import date_note
from lookalike_services.retrieval.language.grammar import parse
from lookalike_services.retrieval.language.tree import And, Concept, Hedge, Like, Not, Or, Term
from lookalike_services.retrieval.language.vocabulary import HEDGES, TERMS
from lookalike_services.runtime.errors import ServiceError

THE_PAPERS_QUERIES = {
    "Coarse and medium contrast and isotropic.": "coarse AND medium contrast AND isotropic",
    "Fine and high contrast or directional.": "(fine AND high contrast) OR directional",
    "Coarse, High contrast and Isotropic.": "coarse AND high contrast AND isotropic",
    "Fine, Low contrast and Directional": "fine AND low contrast AND directional",
    "Coarse, Low contrast and Directional": "coarse AND low contrast AND directional",
}
PARSES = {
    "  HIGH-contrast ": "high contrast",
    "fine, coarse or isotropic": "fine OR coarse OR isotropic",
    "fine, coarse, or isotropic": "fine OR coarse OR isotropic",
    "fine, isotropic": "fine AND isotropic",
    "(fine, coarse) or isotropic": "(fine AND coarse) OR isotropic",
    "coarse but not directional": "coarse AND NOT directional",
    "not fine and isotropic": "NOT fine AND isotropic",
    "not(fine or coarse)": "NOT (fine OR coarse)",
    "very coarse high contrast": "very coarse AND high contrast",
    "very very fine": "very very fine",
    "somewhat (fine or isotropic)": "somewhat (fine OR isotropic)",
    "not very coarse": "NOT very coarse",
    "coarse not directional": "coarse AND NOT directional",
    "coarse without directional or low contrast": "coarse AND NOT (directional OR low contrast)",
    "red, green or blue": "red OR green OR blue",
    "coarse red": "coarse AND red",
    "Gray": "grey",
    "red bus": '"red bus"',
    "coarse sand": '"coarse sand"',
    "no parking sign": '"no parking sign"',
    '12" tile': r'"12\" tile"',
    '"Salt  and pepper"': '"salt and pepper"',
    '"orange"': '"orange"',
    "black and white": "black and white",
    "coarse black-and-white": "coarse AND black and white",
    "not black and white and coarse": "NOT black and white AND coarse",
    "red, black and white": "red AND black AND (white)",
    "dog in black and white": '"dog in black and white"',
    "blue and white": "blue AND white",
    "blue and white coarse": "blue AND white AND coarse",
    "blue and white stripes": '"blue and white stripes"',
    "black and white tiles": '"black and white tiles"',
    "a red, white, and blue flag or fine": '"a red, white and blue flag" OR fine',
    "coarse, red and white stripes": 'coarse AND "red and white stripes"',
    "old red or blue car and not dark": '("old red car" OR "old blue car") AND NOT dark',
    "black and white or red car": 'black and white OR "red car"',
    "red or black and white tiles": 'red OR "black and white tiles"',
    "red and bus": 'red AND "bus"',
    "tiles without red or blue": '"tiles" AND NOT (red OR blue)',
    "tiles with no red or blue": '"tiles" AND NOT (red OR blue)',
    "(wood or stone) and very coarse and not dark": '("wood" OR "stone") AND very coarse AND NOT dark',
    'like("a.jpg") and not people': 'like("a.jpg") AND NOT "people"',
}
AS_PEOPLE_TYPE = {
    **dict.fromkeys(
        (
            *("animals but no horses", "animals, no horses", "animals except horses", "animals -horses"),
            *("animals other than horses", "animals apart from horses", "animals excluding horses"),
            *("animals and no horses", "animals no horses", "animals w/o horses", "animals, but not horses"),
            *("animals that aren\N{RIGHT SINGLE QUOTATION MARK}t horses", "animals without any horses in it"),
            *("Animals \N{EN DASH}horses", "animals which don't include horses", "animals (no horses)"),
        ),
        '"animals" AND NOT "horses"',
    ),
    **dict.fromkeys(
        ("no people", "nobody", "no one", "photos without people", "anything but people"), 'NOT "people"'
    ),
    "a beach with nobody on it": '"a beach" AND NOT "people"',
    "a no smoking area": '"a no smoking area"',
    "kitchen without people, please": '"kitchen" AND NOT "people"',
    "no street signs": 'NOT "street signs"',
    "neither horses nor elephants": 'NOT ("horses" OR "elephants")',
    "not horses nor elephants": 'NOT "horses" AND NOT "elephants"',
    "beach without people, dogs": '"beach" AND NOT ("people" OR "dogs")',
    "beach without people and dogs": '"beach" AND NOT ("people" OR "dogs")',
    "beach but not people or dogs": '"beach" AND NOT ("people" OR "dogs")',
    "beach and not people and dogs": '"beach" AND NOT "people" AND "dogs"',
    "beach without people and very bright": '"beach" AND NOT "people" AND very bright',
    "tiles without red and blue": '"tiles" AND NOT (red OR blue)',
    "cats or dogs without people": '("cats" OR "dogs") AND NOT "people"',
    "beach without people or road without cars": '("beach" AND NOT "people") OR ("road" AND NOT "cars")',
    "street without cars at night": '"street at night" AND NOT "cars"',
    "a boy without a hat runs on the grass": '"a boy runs on the grass" AND NOT "a hat"',
    "a dog that isn't a dalmatian": '"a dog" AND NOT "a dalmatian"',
    'animals -"polar bears" -high contrast': '"animals" AND NOT "polar bears" AND NOT high contrast',
    "two dogs standing apart from each other": '"two dogs standing apart from each other"',
    "boats at night or at sunset": '"boats at night" OR "boats at sunset"',
    "dog on a beach or cat on a sofa": '"dog on a beach" OR "cat on a sofa"',
    "a dog on a beach or a cat": '"a dog on a beach" OR "a cat"',
    "either cats or dogs": '"cats" OR "dogs"',
    "cats & dogs +birds": '"cats" AND "dogs" AND "birds"',
    "a red bus and a cup of coffee": '"a red bus" AND "a cup of coffee"',
    "a dog running on sand and very bright": '"a dog running on sand" AND very bright',
    "(a dog on a beach) and (people)": '"a dog on a beach" AND "people"',
    "海滩 -人": '"海滩" AND NOT "人"',
    "कुत्ता -बिल्ली": '"कुत्ता" AND NOT "बिल्ली"',
    "🐶": '"🐶"',
}
DESCRIPTIONS = [
    "a man in a red and white shirt, climbing a rock",
    "two girls sit on a wall and eat ice cream",
    "a puppy is swimming in a lake or river",
    "a child holds his or her cup",
    "the room is empty and dark",
    "a woman smiles but keeps her eyes shut",
    'a shop with a sign that says "open and busy"',
    "a man (left) pours 1,000 beans into the dogs' bowl",
    "c++ code at -5° on a 50% off t-shirt",
]
NOISE = ["beach :)", "beach, .", "beach)", "(beach", '"beach', "“beach", "beach 🏖️", "beach :( :D", "*beach*"]
NOISE += [
    "beach and",
    "or beach",
    "beach and not",
    "beach without",
    'beach ""',
    "beach ()",
    "(" * 99 + "beach",
]
AMBIGUOUS = [
    "no parking sign",
    "beach without people and dogs",
    "a or b and c",
    "-polar bears",
    "beach - people",
]
ERRORS = {
    "and or not": "it names nothing to look for",
    "?!": "it names nothing to look for",
    "medium": "medium coarseness, medium contrast, medium directionality",
    "coarse and very": "at character 12: 'very' needs a term",
    "like(bus)": "like takes an id in quotes",
    "not " * 40 + "fine": "nested more than 32 deep",
    "(" * 40 + "fine" + ")" * 40: "nested more than 32 deep",
    "fine " * 500: "Too many characters",
}


def read(typed):
    return parse(typed).tree


def reasons(typed):
    return {reason for reason, _ in parse(typed).notes}


@pytest.mark.parametrize(("typed", "understood"), (THE_PAPERS_QUERIES | PARSES | AS_PEOPLE_TYPE).items())
def test_words_are_understood(typed, understood):
    assert str(read(typed)) == understood
    assert read(understood) == read(typed)
    assert "TEXT_IGNORED" not in reasons(typed) and not reasons(understood)


@pytest.mark.parametrize("sentence", DESCRIPTIONS)
def test_a_description_is_the_concept_that_text_makes_of_it(sentence):
    assert read(sentence.capitalize() + ".") == Concept.of(sentence)


@pytest.mark.parametrize("typed", NOISE)
def test_noise_is_left_out_with_a_note(typed):
    assert (read(typed), reasons(typed)) == (Concept("beach"), {"TEXT_IGNORED"})


@pytest.mark.parametrize("typed", AMBIGUOUS)
def test_what_is_ambiguous_says_how_it_was_read(typed):
    assert reasons(typed) == {"AMBIGUOUS_WORDS"}


@pytest.mark.parametrize(
    ("phrase", "advice"),
    [
        ("photos from 2019", '{"taken": "2019"}, or --where "taken=2019"'),
        ("snow in march 2021", '"taken=2021-03"'),
        ("boats before 1990", '{"taken": {"<": "1990"}}'),
        ("dogs last summer", '"taken>=YYYY-MM-DD"'),
    ],
)
def test_a_date_is_told_its_filter(phrase, advice):
    assert advice in date_note(phrase)
    assert not date_note("route 66 for $2000")


@settings(max_examples=400)
@given(*[st.text("()\"“”'.,;:!?-+&*/\\[]<>=#🙂 ", max_size=8)] * 2)
def test_no_punctuation_fails_a_search_that_has_words(before, after):
    assert "beach" in str(read(f"{before} beach {after}"))


@pytest.mark.parametrize(("typed", "complaint"), ERRORS.items(), ids=range(len(ERRORS)))
def test_an_error_says_where_and_why(typed, complaint):
    with pytest.raises(ServiceError) as caught:
        read(typed)
    assert complaint in str(caught.value)


PIECES = [*TERMS, *HEDGES, "and", "or", "not", "but", "without", "with no", "like(", "medium", "bus"]
PIECES += [
    "no",
    "nobody",
    "neither",
    "nor",
    "except",
    "that isn't",
    "a dog on",
    "at",
    "is",
    "photos",
    "either",
]
PIECES += ",()\"“”'\\-."
TEXTS = st.text(max_size=40) | st.builds(
    str.join, st.sampled_from([" ", " ", ""]), st.lists(st.sampled_from(PIECES), max_size=12)
)
COLOUR_LISTS = st.lists(
    st.sampled_from(["red", "black", "white", "bus", ",", "and", "and", "or", "very"]), max_size=9
)


@settings(max_examples=600)
@given(TEXTS | COLOUR_LISTS.map(" ".join))
def test_any_text_gives_a_tree_or_a_clear_error(text):
    try:
        tree = read(text)
    except ServiceError as error:
        assert error.reason == "BAD_QUERY" and str(error).startswith("Cannot read the query at")
    else:
        assert read(str(tree)) == tree


def joined(kind, nodes):
    return st.lists(nodes.filter(lambda node: type(node) is not kind), min_size=2, max_size=3).map(
        lambda operands: kind(tuple(operands))
    )


TREES = st.recursive(
    st.sampled_from(["black", "white", "black and white", *TERMS]).map(Term)
    | TEXTS.filter(str.split).map(Concept.of)
    | TEXTS.map(Like),
    lambda nodes: (
        nodes.map(Not)
        | st.builds(Hedge, st.sampled_from(list(HEDGES)), nodes)
        | joined(And, nodes)
        | joined(Or, nodes)
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(TREES)
def test_a_printed_tree_parses_to_itself(tree):
    assert read(str(tree)) == tree


@pytest.mark.parametrize(
    "piece",
    [
        "red, ",
        "red or ",
        "black and white ",
        "red and blue bus, ",
        "very ",
        "(",
        "“ ",
        "a dog on grass, ",
        "no cars ",
    ],
)
def test_the_work_of_parsing_is_linear_in_the_length(piece):
    def calls(repeats):
        with cProfile.Profile() as profile, contextlib.suppress(ServiceError):
            parse.__wrapped__(piece * repeats + "red and blue car")
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)
    assert calls(100) < 4.5 * calls(25)
