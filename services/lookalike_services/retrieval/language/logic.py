"""Fuzzy logic: from the memberships of a query's clauses to that of the whole."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from lookalike_services.core.layout import Floats
from lookalike_services.retrieval.language.tree import And, Clause, Hedge, Node, Not, Or
from lookalike_services.retrieval.language.vocabulary import HEDGES


@dataclass(frozen=True)
class Logic:
    both: Callable[[Floats, Floats], Floats]
    either: Callable[[Floats, Floats], Floats]

    def evaluate(self, node: Node, memberships: Mapping[Clause, Floats]) -> Floats:
        match node:
            case And(operands):
                return reduce(self.both, (self.evaluate(operand, memberships) for operand in operands))
            case Or(operands):
                return reduce(self.either, (self.evaluate(operand, memberships) for operand in operands))
            case Not(operand):
                return 1 - self.evaluate(operand, memberships)
            case Hedge(word, operand):
                return self.evaluate(operand, memberships) ** HEDGES[word]
        return memberships[node]


MIN_MAX = Logic(np.minimum, np.maximum)
"""The texture paper's Table II."""

PRODUCT = Logic(np.multiply, lambda first, second: first + second * (1 - first))
"""Every clause moves the result, where under the minimum only the weakest does."""
