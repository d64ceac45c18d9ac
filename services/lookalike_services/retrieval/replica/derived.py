"""The columns that ranking reads, made from stored features and the collection's statistics."""

from typing import Any

from numpy.typing import NDArray

from lookalike_services.core import appearance, copies
from lookalike_services.core.layout import Records
from lookalike_services.core.levels import level1_rows
from lookalike_services.core.statistics import Statistics

VERSION = 5
"""Raise it with any change to what a replica's files hold. A replica of another version is rebuilt."""


def derive(statistics: Statistics, records: Records) -> dict[str, NDArray[Any]]:
    columns: dict[str, NDArray[Any]] = {
        "level1": level1_rows(records),
        "paper_terms": statistics.paper_terms.memberships(records),
        "terms": statistics.terms.memberships(records),
        "appearance_terms": appearance.memberships(records),
        "signatures": copies.signatures(records),
        "vectors": statistics.fusion.vectors(records),
    }
    if "embedding" in (records.dtype.names or ()):
        columns["subjects"] = statistics.concepts.subjects(records)
    for name, sketch in statistics.sketches.items():
        if name in columns:
            columns[f"{name}_codes"], columns[f"{name}_steps"] = sketch.encode(columns[name])
    return columns
