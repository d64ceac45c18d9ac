"""Fuzzy logic: from the memberships of a query's clauses to that of the whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.retrieval.language.tree import And, Clause, Hedge, Node, Not, Or
from lookalike_services.retrieval.language.vocabulary import HEDGES

_NEARLY_HALF = np.nextafter(np.float32(0.5), np.float32(0))


@dataclass(frozen=True)
class Logic:
    all_of: Callable[[Sequence[Floats]], Floats]
    any_of: Callable[[Sequence[Floats]], Floats]

    def evaluate(self, node: Node, memberships: Mapping[Clause, Floats]) -> Floats:
        match node:
            case And(operands):
                return self.all_of([self.evaluate(operand, memberships) for operand in operands])
            case Or(operands):
                return self.any_of([self.evaluate(operand, memberships) for operand in operands])
            case Not(operand):
                return 1 - self.evaluate(operand, memberships)
            case Hedge(word, operand):
                return self.evaluate(operand, memberships) ** HEDGES[word]
        return memberships[node]


def _all_of(memberships: Sequence[Floats]) -> Floats:
    """The product. Where every operand matches, it is taken within the upper half, and so matches too."""
    matching = reduce(np.minimum, memberships) >= 0.5
    upper = 0.5 + 0.5 * reduce(np.multiply, (2 * each - 1 for each in memberships))
    return np.where(matching, upper, reduce(np.multiply, memberships))


def _any_of(memberships: Sequence[Floats]) -> Floats:
    """The mirror image of `_all_of`, written out to keep the precision of small memberships."""
    matching = reduce(np.maximum, memberships) >= 0.5
    lower = 0.5 * reduce(_either, (2 * each for each in memberships))
    return np.where(matching, reduce(_either, memberships), np.minimum(lower, _NEARLY_HALF))


def _either(first: Floats, second: Floats) -> Floats:
    return first + second * (1 - first)


MIN_MAX = Logic(partial(reduce, np.minimum), partial(reduce, np.maximum))
"""The texture paper's Table II."""

PRODUCT = Logic(_all_of, _any_of)
"""Every clause moves the result, where under the minimum only the weakest does. Cut at 0.5, it is Boolean."""
