"""Fuzzy logic: from the memberships of a query's clauses to that of the whole."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from lookalike_services.core.kernel import kernel
from lookalike_services.core.layout import Floats
from lookalike_services.retrieval.language.tree import And, Clause, Hedge, Node, Not, Or
from lookalike_services.retrieval.language.vocabulary import HEDGES

_HALF, _ONE, _TWO = np.float32(0.5), np.float32(1), np.float32(2)
_NEARLY_HALF = np.nextafter(_HALF, np.float32(0))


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


@kernel
def _all_of(operands: Floats) -> Floats:
    """The product. Where every operand matches, it is taken within the upper half, and so matches too."""
    least, plain, upper = operands[0].copy(), operands[0].copy(), _TWO * operands[0] - _ONE
    for operand in range(1, len(operands)):
        for row in range(len(plain)):
            value = operands[operand, row]
            least[row] = min(least[row], value)
            plain[row] *= value
            upper[row] *= _TWO * value - _ONE
    for row in range(len(plain)):
        raised = _HALF + _HALF * upper[row]
        plain[row] = raised if least[row] >= _HALF else plain[row]
    return np.asarray(plain)


@kernel
def _any_of(operands: Floats) -> Floats:
    """The mirror image of `_all_of`, written out to keep the precision of small memberships."""
    most, plain, lower = operands[0].copy(), operands[0].copy(), _TWO * operands[0]
    for operand in range(1, len(operands)):
        for row in range(len(plain)):
            value = operands[operand, row]
            most[row] = max(most[row], value)
            plain[row] += value * (_ONE - plain[row])
            lower[row] += _TWO * value * (_ONE - lower[row])
    for row in range(len(plain)):
        lowered = min(_HALF * lower[row], _NEARLY_HALF)
        plain[row] = plain[row] if most[row] >= _HALF else lowered
    return np.asarray(plain)


MIN_MAX = Logic(partial(reduce, np.minimum), partial(reduce, np.maximum))
"""The texture paper's Table II."""

PRODUCT = Logic(
    lambda each: _all_of(np.array(each, np.float32)), lambda each: _any_of(np.array(each, np.float32))
)
"""Every clause moves the result, where under the minimum only the weakest does. Cut at 0.5, it is Boolean."""
