"""The little that reading a query must know of English: its function words, and what a name looks like."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
DETERMINERS = ARTICLES | _words(
    "some any several many two three four five my his her its their our your another"
)
PREPOSITIONS = _words(
    """about above across after against along among around at before behind below beneath beside between by
    down during for from in inside into near next of off on onto out outside over past through to toward
    towards under underneath up with"""
)
LINKS = _words(
    "am are as be been can could does had has have is that was were when where which while who will"
)
"""Verbs and conjunctions that only a sentence has."""
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | LINKS | _words("he she it they him them each other")


def content(phrase: str) -> list[str]:
    return [word for word in phrase.split() if word not in FUNCTION_WORDS]


def is_name(phrase: str) -> bool:
    """Whether it only names a thing, as "a red bus" and "cup of coffee" do, and says nothing about it."""
    words = phrase.split()
    if len(words) == 1:
        return True
    has_determiner = words[0] in DETERMINERS
    words = words[has_determiner:]
    if len(words) == 3 and words[1] == "of":
        return True
    acts = any(word.endswith("ing") for word in words[1:]) or (words[0].endswith("ing") and len(words) > 2)
    return len(words) <= (2 if has_determiner else 4) and not acts and FUNCTION_WORDS.isdisjoint(words)
