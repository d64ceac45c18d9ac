import pytest

from lookalike_services.retrieval.language.grammar import parse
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
