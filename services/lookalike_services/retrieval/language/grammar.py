"""The grammar of queries."""

import re
from functools import lru_cache

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from lookalike import limits
from lookalike_services.retrieval.language.lists import EITHER, Lists
from lookalike_services.retrieval.language.tree import (
    And,
    Concept,
    Hedge,
    Like,
    Node,
    Not,
    Or,
    children,
    joined,
)
from lookalike_services.retrieval.language.vocabulary import (
    HEDGES,
    TERMS,
    hedged,
    read_terms,
    suggestions,
    words_of,
)
from lookalike_services.runtime.errors import ServiceError, check_limit, invalid, quoted

_END = r"(?![^\s,()])"
_HEDGE = f"(?:{'|'.join(HEDGES)})"
_MORE_HEDGES = rf"(?:\s+{_HEDGE}){{0,{limits.QUERY_DEPTH}}}"
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|“[^“”]*”)"""
_LIKE = rf"like\s*\(\s*(?:{_QUOTED}|'[^']*')\s*\)"
_WITHOUT = rf"(?:without|with\s+no){_END}"
_WORD = rf"(?!(?:and|but|or|not){_END}|{_WITHOUT}|like\s*\(|{_QUOTED})[^\s,()]+"

GRAMMAR = rf"""
    ?any: all (_OR all)*
    ?all: (unary | without) (_AND? (unary | without))*
    without: _WITHOUT unary (_OR unary)*
    ?unary: _NOT unary       -> negation
          | HEDGE unary      -> hedge
          | _OPEN any _CLOSE
          | LIKE             -> like
          | QUOTED           -> quotation
          | PHRASE           -> phrase

    _OR.2: /or{_END}/i
    _AND.2: /(?:and|but){_END}/i
    _NOT.2: /not{_END}/i
    _WITHOUT.2: /{_WITHOUT}/i
    // Before plain words a hedge is part of the phrase: "very coarse red" hedges one term.
    HEDGE.2: /{_HEDGE}(?={_MORE_HEDGES}(?:\s*\(|\s+(?:{_QUOTED}|like\s*\(|not{_END})))/is
    LIKE.2: /{_LIKE}/is
    QUOTED.2: /{_QUOTED}/s
    PHRASE: /{_WORD}(?:\s+{_WORD})*/is
    COMMA: ","
    _OPEN: "("
    _CLOSE: ")"
    %ignore /\s+/
"""


def _unquoted(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text[0] == '"' else text[1:-1]


def _problem(position: int | None, cause: str) -> ServiceError:
    where = "at its end" if position is None else f"at character {position + 1}"
    return invalid(f"Cannot read the query {where}: {cause}", "BAD_QUERY")


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def any(self, *operands: Node) -> Node:
        return joined(Or, operands)

    def all(self, *operands: Node) -> Node:
        return joined(And, operands)

    def without(self, *operands: Node) -> Node:
        return Not(joined(Or, operands))

    def negation(self, operand: Node) -> Node:
        return Not(operand)

    def hedge(self, word: Token, operand: Node) -> Node:
        return Hedge(word.casefold(), operand)

    def like(self, token: Token) -> Node:
        return Like(_unquoted(token[token.index("(") + 1 : -1].strip()))

    def quotation(self, token: Token) -> Node:
        if (concept := Concept.of(_unquoted(token))).phrase:
            return concept
        raise _problem(token.start_pos, "there is nothing between the quotes.")

    def phrase(self, token: Token) -> Node:
        return joined(Or, tuple(_clause(reading, token.start_pos) for reading in token.split(EITHER)))


def _clause(phrase: str, position: int | None) -> Node:
    """A phrase made only of terms is their conjunction. Any other is one concept."""
    parts = words_of(phrase)
    if terms := read_terms(parts):
        return joined(And, tuple(terms))
    if "medium" in parts and read_terms([part for part in parts if part != "medium"]) is not None:
        raise _problem(position, f"'medium' what? Choose from: {', '.join(suggestions('medium'))}.")
    words = phrase.split()
    first = next((at for at, word in enumerate(words) if word not in HEDGES), None)
    if first is None:
        raise _problem(position, f"{words[-1]!r} needs a term after it, such as {TERMS[0]!r}.")
    return hedged(words[:first], Concept(" ".join(words[first:])))


_PARSER = Lark(GRAMMAR, start="any", parser="lalr", lexer="basic", postlex=Lists(), transformer=_Builder())


@lru_cache(maxsize=1024)
def parse(words: str) -> Node:
    check_limit(len(words), limits.QUERY_CHARACTERS, "characters in the query")
    text = words.rstrip().removesuffix(".")
    try:
        tree: Node = _PARSER.parse(text)  # type: ignore[assignment]
    except UnexpectedInput as error:
        raise _explain(error) from None
    level = [tree]
    for _ in range(limits.QUERY_DEPTH + 1):
        level = [child for node in level for child in children(node)]
    if level:
        raise invalid(
            f"The query is nested more than {limits.QUERY_DEPTH} deep. Simplify it.", "LIMIT_EXCEEDED"
        )
    return tree


def _explain(error: UnexpectedInput) -> ServiceError:
    if not isinstance(error, UnexpectedToken):
        return _problem(error.pos_in_stream, 'like takes an id in quotes, as in like("buses/300.jpg").')
    at_end = error.token.type == "$END"
    if "PHRASE" in error.expected and "_OR" not in error.expected:
        found = "" if at_end else f", not {quoted(str(error.token))}"
        return _problem(
            None if at_end else error.token.start_pos, f"a term or a phrase must come here{found}."
        )
    if at_end:
        return _problem(None, "a bracket is not closed. Add ')'.")
    return _problem(error.token.start_pos, f"{quoted(str(error.token))} closes no bracket. Remove it.")
