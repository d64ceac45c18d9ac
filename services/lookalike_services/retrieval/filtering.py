"""A filter, checked and then evaluated over a snapshot's metadata."""

import datetime
import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lookalike import limits
from lookalike.metadata import unpack_value
from lookalike.v1 import filter_pb2 as pb
from lookalike_services.retrieval.replica import facts
from lookalike_services.retrieval.replica.facts import Scalar
from lookalike_services.retrieval.replica.lookup import Mask
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import ServiceError, check_limit, invalid, quoted

Span = tuple[float, float]
"""What a value in a condition covers, its end excluded: a day, say, or a single number."""

_COMPARISONS = {
    pb.OPERATOR_LESS: lambda values, start, end: values < start,
    pb.OPERATOR_AT_MOST: lambda values, start, end: values < end,
    pb.OPERATOR_GREATER: lambda values, start, end: values >= end,
    pb.OPERATOR_AT_LEAST: lambda values, start, end: values >= start,
}
_DAY = 86_400


def check(filter: pb.Filter) -> None:
    level, depth, parts, values = [filter], 0, 0, 0
    while level:
        depth, parts = depth + 1, parts + len(level)
        check_limit(depth, limits.FILTER_DEPTH, "levels in the filter")
        check_limit(parts, limits.FILTER_CONDITIONS, "parts in the filter")
        for part in level:
            if part.WhichOneof("kind") is None:
                raise invalid(
                    "A part of the filter is empty. Set condition, all, any or negation.", "BAD_FILTER"
                )
            if part.HasField("condition"):
                values += len(part.condition.value.list.values)
                check_limit(values, limits.FILTER_VALUES, "values in the filter")
                _values(part.condition)
        level = [child for part in level for child in _children(part)]


def passing(snapshot: Snapshot, filter: pb.Filter) -> Mask:
    """For each row, live or not, whether it passes."""
    match filter.WhichOneof("kind"):
        case "condition":
            return _satisfying(snapshot, filter.condition)
        case "negation":
            return ~passing(snapshot, filter.negation)
    join = np.logical_and if filter.HasField("all") else np.logical_or
    mask = np.full(len(snapshot.live), filter.HasField("all"))
    for child in _children(filter):
        join(mask, passing(snapshot, child), out=mask)
    return mask


def groups(snapshot: Snapshot, field: str) -> NDArray[np.int64]:
    """For each row, a number that it shares with just the rows of the same value."""
    found = _facts_of(snapshot, field)
    found = found[snapshot.columns["fact_kinds"][found] != facts.ANCESTOR]
    rows = snapshot.columns["fact_rows"][found]
    first = np.diff(rows, prepend=-1) != 0
    numbers = snapshot.columns["keys"].copy()
    numbers[rows[first]] = snapshot.columns["fact_tokens"][found[first]]
    return numbers


def _children(filter: pb.Filter) -> list[pb.Filter]:
    return [filter.negation] if filter.HasField("negation") else [*filter.all.filters, *filter.any.filters]


def _values(condition: pb.Condition) -> list[Any]:
    """The condition's values, once they are known to suit its operator."""
    operator = condition.operator
    if operator == pb.OPERATOR_EXISTS:
        return []
    if operator not in (pb.OPERATOR_EQUAL, pb.OPERATOR_IN, pb.OPERATOR_UNDER, *_COMPARISONS):
        raise _problem(condition, "it has no operator")
    if condition.value.HasField("list") != (operator == pb.OPERATOR_IN):
        raise _problem(condition, "'in' takes a list, and every other operator one value")
    given = condition.value.list.values if operator == pb.OPERATOR_IN else [condition.value]
    if any(value.WhichOneof("kind") in (None, "list") or math.isnan(value.number) for value in given):
        raise _problem(condition, "each value must be text, a number or a boolean")
    values = list(map(unpack_value, given))
    if operator in _COMPARISONS and not _spans(values[0]):
        raise _problem(
            condition, f"{quoted(str(values[0]))} is neither a number nor a date such as 2024-05-01"
        )
    if operator == pb.OPERATOR_UNDER and (condition.field != "folder" or not isinstance(values[0], str)):
        raise _problem(condition, "'under' takes the field 'folder' and the name of a folder")
    return values


def _problem(condition: pb.Condition, cause: str) -> ServiceError:
    return invalid(f"Cannot use the filter on {quoted(condition.field)}: {cause}.", "BAD_FILTER")


def _facts_of(snapshot: Snapshot, field: str) -> NDArray[np.intp]:
    return np.flatnonzero(snapshot.columns["fact_fields"] == facts.digest(field))


def _satisfying(snapshot: Snapshot, condition: pb.Condition) -> Mask:
    values, found = _values(condition), _facts_of(snapshot, condition.field)

    def column(name: str) -> NDArray[Any]:
        return snapshot.columns[f"fact_{name}"][found]

    if condition.operator == pb.OPERATOR_EXISTS:
        holds = np.ones(len(found), bool)
    elif condition.operator == pb.OPERATOR_UNDER:
        holds = (column("kinds") == facts.ANCESTOR) & (column("tokens") == facts.folder_token(values[0]))
    elif compare := _COMPARISONS.get(condition.operator):
        kinds, numbers, holds = column("kinds"), column("numbers"), np.zeros(len(found), bool)
        for kind, span in _spans(values[0]).items():
            holds |= (kinds == kind) & compare(numbers, *span)
    else:
        kinds = column("kinds")
        holds = (kinds != facts.ANCESTOR) & np.isin(column("tokens"), list(map(facts.token, values)))
        if periods := sorted(filter(None, (_period(str(value)) for value in values))):
            holds |= (kinds == facts.DATE) & _within(column("numbers"), periods)
    mask = np.zeros(len(snapshot.live), bool)
    mask[column("rows")[holds]] = True
    return mask


def _within(values: NDArray[np.float64], sorted_spans: list[Span]) -> Mask:
    starts, ends = np.array([(-math.inf, -math.inf), *sorted_spans]).T
    return np.asarray(values < np.maximum.accumulate(ends)[np.searchsorted(starts, values, "right") - 1])


def _spans(value: Scalar) -> dict[int, Span]:
    """What the value covers among each kind of fact that it can be compared with."""
    spans = {}
    if isinstance(value, int | float) and not isinstance(value, bool):
        spans[facts.NUMBER] = (float(value), math.nextafter(value, math.inf))
    if period := _period(str(value)):
        spans[facts.DATE] = period
    return spans


def _period(text: str) -> Span | None:
    if partial := re.fullmatch(r"([1-8]\d{3})(?:-(0[1-9]|1[0-2]))?", text):
        first = 12 * int(partial[1]) + int(partial[2] or 1) - 1
        return _start_of(first), _start_of(first + (1 if partial[2] else 12))
    start = facts.moment(text)
    if start is None:
        return None
    return start, start + _DAY if len(text) == len("2024-05-01") else math.nextafter(start, math.inf)


def _start_of(month: int) -> float:
    return datetime.datetime(month // 12, month % 12 + 1, 1, tzinfo=datetime.UTC).timestamp()
