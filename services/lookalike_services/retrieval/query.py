"""A query as the ranking reads it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lookalike import limits
from lookalike.v1 import retrieval_pb2 as pb
from lookalike_services.core.layout import Floats, Records
from lookalike_services.retrieval.language import tree
from lookalike_services.retrieval.language.grammar import parse
from lookalike_services.retrieval.language.tree import And, Concept, Like, Node
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import (
    check_limit,
    unmet,
)


@dataclass(frozen=True)
class Query:
    search: pb.SearchRequest
    words: Node | None
    """The parsed words, and the text as one more concept."""
    examples: Records
    likes: dict[Like, Records]
    """One record for each like(...) in the words."""
    concepts: dict[Concept, Floats]
    """The vector of each concept in the words."""
    exact: bool
    """Every row is to be scored exactly, with no first pass."""

    @classmethod
    def read(cls, resolved: pb.ResolvedQuery, snapshot: Snapshot, exact_up_to: int) -> Self:
        search = resolved.search
        is_same = resolved.collection_identity == snapshot.position.identity
        if not is_same or resolved.layout != snapshot.layout.fingerprint:
            message = f"The collection {search.collection!r} was replaced or upgraded. Start a new session."
            raise unmet("COLLECTION_REPLACED", message)
        words = words_of(search)
        records, count = snapshot.layout.unpack(resolved.examples), len(search.examples)
        likes = {like: records[row : row + 1] for row, like in enumerate(likes_in(words), count)}
        concepts = {
            Concept(phrase): np.frombuffer(vector, "<f4") for phrase, vector in resolved.concepts.items()
        }
        exact = search.exact or len(snapshot.live) <= exact_up_to
        return cls(search, words, records[:count], likes, concepts, exact)

    @property
    def understood(self) -> str:
        examples = [
            str(Like(example.id)) if example.HasField("id") else "like(a picture)"
            for example in self.search.examples
        ]
        if not examples:
            return str(self.words or "like the ticked images")
        resemblance = " OR ".join(examples)
        if self.words is None:
            return resemblance
        return f"{tree.bracketed(self.words)} AND {f'({resemblance})' if len(examples) > 1 else resemblance}"

    @cached_property
    def clauses(self) -> list[tree.Clause]:
        return tree.clauses(self.words)

    @property
    def example_ids(self) -> list[str]:
        stored = [example.id for example in self.search.examples if example.id]
        return stored + [like.id for like in self.likes]


def words_of(search: pb.SearchRequest) -> Node | None:
    check_limit(len(search.text), limits.QUERY_CHARACTERS, "characters in the text")
    words = parse(search.words) if search.words.strip() else None
    text = Concept.of(search.text)
    if not text.phrase:
        return words
    return tree.joined(And, (words, text)) if words else text


def phrases_in(words: Node | None) -> list[str]:
    return [clause.phrase for clause in tree.clauses(words) if isinstance(clause, Concept)]


def likes_in(words: Node | None) -> list[Like]:
    return [clause for clause in tree.clauses(words) if isinstance(clause, Like)]
