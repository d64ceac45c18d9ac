"""Where "and" and "or" between colours join no clauses: "black and white", "red or blue car"."""

from lookalike_services.retrieval.language.connectives import is_terms
from lookalike_services.retrieval.language.tokens import Token
from lookalike_services.retrieval.language.tree import Concept, Or
from lookalike_services.retrieval.language.vocabulary import is_colour

_MONOCHROME = "black and white"


def join(tokens: list[Token]) -> list[Token]:
    return _keep_colours_with_nouns(_join_black_and_white(tokens))


def _join_black_and_white(tokens: list[Token]) -> list[Token]:
    """One term, unless it ends a list of colours: "red, black and white"."""
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        match joined[-3:]:
            case [left, word, right] if left.kind == right.kind == "phrase" and word.text == "and":
                before = joined[-5:-3]
                listed = (
                    left.text == "black"
                    and len(before) == 2
                    and before[1].kind == "comma"
                    and ends_in_colour(before[0])
                )
                if (
                    left.text.rpartition(" ")[2] == "black"
                    and right.text.partition(" ")[0] == "white"
                    and not listed
                ):
                    joined[-3:] = [left._replace(text=f"{left.text} and {right.text}")]
    return joined


def _keep_colours_with_nouns(tokens: list[Token]) -> list[Token]:
    """Makes one phrase of "red, white and blue flag", and two readings of "red or blue car"."""
    kept: list[Token] = []
    for token in tokens:
        if _starts_with_colour(token) and not is_terms(token):
            word, earlier = _take_colours(kept)
            if earlier:
                token = _with_colours(earlier, word, token)
        kept.append(token)
    return kept


def _with_colours(earlier: list[Token], word: str, last: Token) -> Token:
    whole = earlier[0]._replace(text=f"{', '.join(each.text for each in earlier)} {word} {last.text}")
    if word == "and":
        return whole
    before, space, first = earlier[0].text.rpartition(" ")
    noun = last.text.partition(" ")[2]
    readings = (*(f"{colour} {noun}" for colour in (first, *(each.text for each in earlier[1:]))), last.text)
    return whole._replace(node=Or(tuple(Concept(before + space + reading) for reading in readings)))


def _take_colours(tokens: list[Token]) -> tuple[str, list[Token]]:
    """Removes an ending such as "a red, white and". Gives its connective and its phrases."""
    word = tokens[-1].text if tokens else ""
    taken: list[Token] = []
    while word in ("and", "or") and tokens and tokens[-1].text in (word, ","):
        at = len(tokens) - (3 if [token.text for token in tokens[-2:]] == [",", word] else 2)
        if at < 0 or not ends_in_colour(tokens[at]) or tokens[at].node:
            break
        taken.append(tokens[at])
        del tokens[at:]
        if not is_colour(taken[-1].text):
            break
    return word, taken[::-1]


def ends_in_colour(token: Token) -> bool:
    text = token.text
    return token.kind == "phrase" and is_colour(text.rpartition(" ")[2]) and not text.endswith(_MONOCHROME)


def _starts_with_colour(token: Token) -> bool:
    text = token.text
    return token.kind == "phrase" and is_colour(text.partition(" ")[0]) and not text.startswith(_MONOCHROME)
