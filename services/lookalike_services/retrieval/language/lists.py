"""What the lexer cannot tell from one token: the meaning of a comma, and of "and" between colours."""

from collections.abc import Iterator

from lark import Token
from lark.lark import PostLex

from lookalike_services.retrieval.language.vocabulary import is_colour, read_terms, words_of

EITHER = "\n"
"""Separates the readings of a phrase such as "red or blue car". A tidied phrase holds no line break."""

_MONOCHROME = "black and white"


class Lists(PostLex):
    always_accept = ("COMMA",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        tokens = [_tidied(token) for token in stream]
        return _resolve_commas(_keep_colours_with_nouns(_join_black_and_white(tokens)))


def _tidied(token: Token) -> Token:
    return token.update(value=" ".join(token.lower().split())) if token.type == "PHRASE" else token


def _join_black_and_white(tokens: list[Token]) -> list[Token]:
    """One term, unless it ends a list of colours: "red, black and white"."""
    joined: list[Token] = []
    for token in tokens:
        joined.append(token)
        match joined[-3:]:
            case [left, word, right] if left.type == right.type == "PHRASE" and word.lower() == "and":
                listed = (
                    left == "black" and joined[-4:-3] == [","] and any(map(_ends_in_colour, joined[-5:-4]))
                )
                if left.rpartition(" ")[2] == "black" and right.partition(" ")[0] == "white" and not listed:
                    joined[-3:] = [left.update(value=f"{left} and {right}")]
    return joined


def _keep_colours_with_nouns(tokens: list[Token]) -> list[Token]:
    """Makes one phrase of "red, white and blue flag", and two readings of "red or blue car"."""
    kept: list[Token] = []
    for token in tokens:
        if _starts_with_colour(token) and read_terms(words_of(token)) is None:
            word, earlier = _take_colours(kept)
            if earlier and word == "and":
                token = earlier[0].update(value=f"{', '.join(earlier)} and {token}")
            elif earlier:
                before, space, first = earlier[0].rpartition(" ")
                noun = token.partition(" ")[2]
                readings = (*(f"{each} {noun}" for each in (first, *earlier[1:])), token)
                token = earlier[0].update(value=EITHER.join(before + space + each for each in readings))
        kept.append(token)
    return kept


def _take_colours(tokens: list[Token]) -> tuple[str, list[Token]]:
    """Removes an ending such as "a red, white and". Gives its connective and its phrases."""
    word = tokens[-1].lower() if tokens else ""
    taken: list[Token] = []
    while word in ("and", "or") and tokens and tokens[-1].lower() in (word, ","):
        at = len(tokens) - (3 if [token.lower() for token in tokens[-2:]] == [",", word] else 2)
        if at < 0 or not _ends_in_colour(tokens[at]) or EITHER in tokens[at]:
            break
        taken.append(tokens[at])
        del tokens[at:]
        if not is_colour(taken[-1]):
            break
    return word, taken[::-1]


def _ends_in_colour(token: Token) -> bool:
    return token.type == "PHRASE" and is_colour(token.rpartition(" ")[2]) and not token.endswith(_MONOCHROME)


def _starts_with_colour(token: Token) -> bool:
    return token.type == "PHRASE" and is_colour(token.partition(" ")[0]) and not token.startswith(_MONOCHROME)


def _resolve_commas(tokens: list[Token]) -> Iterator[Token]:
    """A comma takes the connective that ends its list, or else means "and"."""
    resolved: list[Token] = []
    ending = ["_AND"]  # for each open bracket, reading backwards
    for token in reversed(tokens):
        if token.type == "_CLOSE":
            ending.append("_AND")
        elif token.type == "_OPEN" and len(ending) > 1:
            ending.pop()
        elif token.type in ("_AND", "_OR"):
            ending[-1] = token.type
        elif token.type == "_WITHOUT":
            ending[-1] = "_AND"
        elif token.type == "COMMA":
            if resolved and resolved[-1].type in ("_AND", "_OR") and resolved[-1] != ",":
                continue  # "red, green, or blue"
            token = token.update(type=ending[-1])
        resolved.append(token)
    return reversed(resolved)
