import contextlib
import cProfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
ERRORS = {
    "coarse and": "at its end: a term or a phrase must come here",
    "or coarse": "at character 1: a term or a phrase must come here, not 'or'",
    "fine and and coarse": "at character 10",
    "(fine or coarse": "a bracket is not closed",
    "fine) or coarse": "at character 5: ')' closes no bracket",
    "medium": "medium coarseness, medium contrast, medium directionality",
    "coarse and very": "at character 12: 'very' needs a term",
    "like(bus)": "like takes an id in quotes",
    "not " * 40 + "fine": "nested more than 32 deep",
    "fine " * 500: "Too many characters",
}


@pytest.mark.parametrize(("typed", "understood"), (THE_PAPERS_QUERIES | PARSES).items())
def test_words_are_understood(typed, understood):
    assert str(parse(typed)) == understood
    assert parse(understood) == parse(typed)


@pytest.mark.parametrize(("typed", "complaint"), ERRORS.items(), ids=range(len(ERRORS)))
def test_an_error_says_where_and_why(typed, complaint):
    with pytest.raises(ServiceError) as caught:
        parse(typed)
    assert complaint in str(caught.value)


PIECES = [*TERMS, *HEDGES, "and", "or", "not", "but", "without", "with no", "like(", "medium", "bus"]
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
        tree = parse(text)
    except ServiceError as error:
        assert error.reason == "BAD_QUERY" and str(error).startswith("Cannot read the query at")
    else:
        assert parse(str(tree)) == tree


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
    assert parse(str(tree)) == tree


@pytest.mark.parametrize(
    "piece", ["red, ", "red or ", "black and white ", "red and blue bus, ", "very ", "(", "“ "]
)
def test_the_work_of_parsing_is_linear_in_the_length(piece):
    def calls(repeats):
        with cProfile.Profile() as profile, contextlib.suppress(ServiceError):
            parse.__wrapped__(piece * repeats + "red and blue car")
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)
    assert calls(100) < 4.5 * calls(25)
