"""Tells a description from a list: "dogs and cats" is two clauses, but a sentence is more than its parts."""

from collections.abc import Iterator
from itertools import pairwise

from lookalike_services.retrieval.language import english
from lookalike_services.retrieval.language.colours import ends_in_colour
from lookalike_services.retrieval.language.connectives import is_terms
from lookalike_services.retrieval.language.tokens import Notes, Token

JOINTS = ("and", "or", "comma")

_LOGIC = frozenset(("and", "or", "not", "but", "no", "nobody", "without", "except", "neither"))

_MOST_IN_AN_ALTERNATIVE = 3
"""Content words. A short phrase beside a longer one is part of it: "a dog plays in a pond or creek"."""


def absorb_asides(tokens: list[Token]) -> list[Token]:
    """Quotes and brackets amid plain words belong to them: 'a sign that says "stop"'."""
    done: list[Token] = []
    for token in tokens:
        if (
            done
            and (_is_prose(done[-1]) or _is_prose(token))
            and (left := _as_text(done[-1]))
            and (right := _as_text(token))
        ):
            done[-1] = Token("phrase", f"{left} {right}", done[-1].position)
        else:
            done.append(token)
    return done


def _is_prose(token: Token) -> bool:
    return token.kind == "phrase" and not is_terms(token)


def _as_text(token: Token) -> str:
    if token.kind == "group":
        is_plain = token.inner and all(
            each.kind == "word" and each.text not in _LOGIC for each in token.inner
        )
        return f"({' '.join(each.text for each in token.inner)})" if is_plain else ""
    return token.text if token.kind == "quotation" or _is_prose(token) else ""


def join(tokens: list[Token], notes: Notes) -> Iterator[Token]:
    """Takes operands with single joints between them, and makes one phrase of each description."""
    run: list[Token] = []
    for token, before in zip(tokens, [None, *tokens], strict=False):
        is_bound = before is not None and before.kind in ("not", "hedge")
        fits = token.kind in JOINTS if len(run) % 2 else token.kind == "phrase" and not is_bound
        if not fits:
            yield from _settled(run, notes)
            run = []
        if fits or (token.kind == "phrase" and not is_bound):
            run.append(token)
        else:
            yield token
    yield from _settled(run, notes)


def _settled(run: list[Token], notes: Notes) -> list[Token]:
    """A run is phrases and joints in turn."""
    if len(run) % 2 == 0:
        return [*_settled(run[:-1], notes), run[-1]] if run else []
    breaks = [at for at in range(1, len(run), 2) if run[at].kind == "or"]
    alternatives = [_all_of(run[start + 1 : end]) for start, end in pairwise([-1, *breaks, len(run)])]
    if len(alternatives) == 1:
        return alternatives[0]
    completed = _completed(alternatives)
    if not _are_parallel([token.text for each in completed for token in each[::2] if _is_prose(token)]):
        notes.doubts.append("The words around 'or' were read as one description. Quotes keep them apart.")
        return _describe(run)
    return [
        token
        for at, each in zip([None, *breaks], completed, strict=True)
        for token in ([run[at], *each] if at else each)
    ]


def _all_of(run: list[Token]) -> list[Token]:
    is_list = all(not _is_prose(token) or token.node or english.is_name(token.text) for token in run[::2])
    return run if is_list else _describe(run)


def _describe(run: list[Token]) -> list[Token]:
    """One phrase. Terms at either end stay apart, since measuring them beats a model's guess."""
    start, end = 0, len(run)
    while _stands_apart(run[start]):
        start += 2
    while _stands_apart(run[end - 1]) and english.LINKS.isdisjoint(run[end - 3].text.split()):
        end -= 2
    if end - start == 1:
        return run
    text = " ".join(token.text for token in run[start:end]).replace(" ,", ",")
    return [*run[:start], Token("phrase", text, run[start].position), *run[end:]]


def _stands_apart(token: Token) -> bool:
    """A colour does not, since it may be that of the thing beside it."""
    return is_terms(token) and not ends_in_colour(token)


def _completed(alternatives: list[list[Token]]) -> list[list[Token]]:
    """Gives "at sunset" the subject of the "boats at night" before it."""
    completed = alternatives[:1]
    for first, *others in alternatives[1:]:
        words, opening = completed[-1][-1].text.split(), first.text.partition(" ")[0]
        places = [at for at, word in enumerate(words) if at and word in english.PREPOSITIONS]
        if places and opening in english.PREPOSITIONS and not first.node:
            subject = words[: max(places, key=lambda at: (words[at] == opening, at))]
            first = first._replace(text=" ".join((*subject, first.text)))
        completed.append([first, *others])
    return completed


def _are_parallel(phrases: list[str]) -> bool:
    if any(phrase.rpartition(" ")[2] in english.FUNCTION_WORDS and " " in phrase for phrase in phrases[:-1]):
        return False  # "his or her", "on or near"
    if all(map(english.is_name, phrases)):
        return True
    if _shares_an_article(phrases[-2:]):
        return False
    sizes = [len(english.content(phrase)) for phrase in phrases]
    return max(sizes) <= max(_MOST_IN_AN_ALTERNATIVE, 2 * min(sizes) - 1)


def _shares_an_article(phrases: list[str]) -> bool:
    """As "a puppy in a lake" and "river" do. A second subject would have an article, like the first."""
    first, last = phrases[0].split(), phrases[-1].split()
    ends_with_a_noun = len(first) > 3 and first[-2] in english.DETERMINERS
    return first[0] in english.DETERMINERS and ends_with_a_noun and len(last) == 1
