"""The fixed words of the language, and how a run of words is read as terms."""

import difflib

from lookalike_services.core.appearance import APPEARANCE_TERMS, COLOURS
from lookalike_services.core.terms import TEXTURE_TERMS
from lookalike_services.retrieval.language.tree import Clause, Concept, Hedge, Node, Term

TERMS = TEXTURE_TERMS + APPEARANCE_TERMS
HEDGES = {"very": 2.0, "somewhat": 0.5}
"""Zadeh's concentration and dilation: the power to which each raises a membership."""

_SPELLINGS = {term: term for term in TERMS} | {
    "gray": "grey",
    **dict.fromkeys(("black & white", "greyscale", "grayscale"), "black and white"),
}
_LONGEST_TERM = max(len(term.split()) for term in TERMS)


def words_of(phrase: str) -> list[str]:
    """In a term, a hyphen is a space."""
    return phrase.replace("-", " ").split()


def is_colour(word: str) -> bool:
    return _SPELLINGS.get(word) in COLOURS


def label(clause: Clause) -> str:
    """Its name in an explanation. A concept keeps its quotes only where it could be taken for a term."""
    return clause.phrase if isinstance(clause, Concept) and clause.phrase not in TERMS else str(clause)


def read_terms(words: list[str]) -> list[Node] | None:
    """The hedged terms that these lower-case words spell, or None if they are not only terms."""
    found: list[Node] = []
    hedges: list[str] = []
    start = 0
    while start < len(words):
        if words[start] in HEDGES:
            hedges.append(words[start])
            start += 1
            continue
        names = (" ".join(words[start : start + length]) for length in range(_LONGEST_TERM, 0, -1))
        name = next((name for name in names if name in _SPELLINGS), None)
        if name is None:
            return None
        found.append(hedged(hedges, Term(_SPELLINGS[name])))
        hedges, start = [], start + len(name.split())
    return None if hedges else found


def hedged(hedges: list[str], node: Node) -> Node:
    for word in reversed(hedges):
        node = Hedge(word, node)
    return node


def suggestions(phrase: str) -> list[str]:
    """The terms that a phrase may have meant."""
    containing = [term for term in TERMS if phrase in term.split()]
    if containing:
        return containing
    close = (
        difflib.get_close_matches(part, TERMS, n=1, cutoff=0.75) for part in (phrase, *phrase.split()[:8])
    )
    return list(dict.fromkeys(term for terms in close for term in terms))
