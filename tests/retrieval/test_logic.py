import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lookalike_services.retrieval.language.grammar import parse
from lookalike_services.retrieval.language.logic import MIN_MAX, PRODUCT
from lookalike_services.retrieval.language.tree import Concept

pytestmark = pytest.mark.parametrize("logic", [MIN_MAX, PRODUCT], ids=["min and max", "product"])

# Exactly 0.5 matches both a clause and its negation, so it is left to a test of its own.
DEGREES = arrays(np.float32, (3, 8), elements=st.floats(0, 1, width=32).filter(lambda x: abs(x - 0.5) > 1e-6))


def value(logic, words, degrees):
    named = dict(zip("abc", degrees, strict=True)) | {"always": np.ones(8), "never": np.zeros(8)}
    return logic.evaluate(parse(words).tree, {Concept(name): np.float32(row) for name, row in named.items()})


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("a and b and c", "c and a and b"),
        ("a or b or c", "c or a or b"),
        ("not (a and b and c)", "not a or not b or not c"),
        ("not (a or b)", "not a and not b"),
        ("not not a", "a"),
        ("a and always", "a"),
        ("a or never", "a"),
        ("a and never", "never"),
        ("a or always", "always"),
    ],
)
@given(degrees=DEGREES)
def test_the_laws_hold(logic, left, right, degrees):
    assert value(logic, left, degrees) == pytest.approx(value(logic, right, degrees), abs=1e-6)


@given(degrees=DEGREES)
def test_conjunction_and_hedges_are_ordered(logic, degrees):
    for chain in (["never", "a and b", "a", "a or b", "always"], ["very a", "a", "somewhat a"]):
        assert (np.diff([value(logic, words, degrees) for words in chain], axis=0) >= -1e-6).all()


@given(first=DEGREES, second=DEGREES)
def test_a_higher_membership_never_lowers_a_score(logic, first, second):
    for words in ("a and b and c", "a or b or c", "(a or b) and very c"):
        assert (value(logic, words, np.maximum(first, second)) >= value(logic, words, first) - 1e-6).all()


@given(degrees=DEGREES)
def test_the_cut_at_a_half_is_boolean(logic, degrees):
    a, b, c = degrees >= 0.5
    expected = {"a and b and c": a & b & c, "a or b or c": a | b | c, "(a or b) and not c": (a | b) & ~c}
    for words, matching in expected.items():
        assert ((value(logic, words, degrees) >= 0.5) == matching).all()


def test_rounding_does_not_cross_the_cut(logic):
    assert (value(logic, "a and b and c", np.full((3, 8), 0.5)) >= 0.5).all()
    assert (value(logic, "a or b or c", np.full((3, 8), 0.4999999)) < 0.5).all()
