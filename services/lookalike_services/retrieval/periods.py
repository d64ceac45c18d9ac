"""Dates as people spell them, in metadata and in filters. Times are seconds since 1970."""

import datetime
import math
import re
from contextlib import suppress
from typing import NamedTuple


class Period(NamedTuple):
    """What a date covers, its end excluded: a month, say, or one instant."""

    start: float
    end: float
    is_local: bool = True
    """It has no offset, so it means the clock on the wall wherever each picture was taken."""


_DAY = 86_400
_YEAR_FIRST = re.compile(r"(\d{4})([-/:.])(\d\d?)\2(\d\d?)([T ]\d\d:\d\d.*)?")
_YEAR_OR_MONTH = re.compile(r"([1-8]\d{3})(?:[-/:](0?[1-9]|1[0-2]))?")
_NAMED_MONTHS = {"%B %Y": "%Y-%m", "%d %B %Y": "%Y-%m-%d", "%B %d %Y": "%Y-%m-%d"}


def moment(text: str) -> tuple[float, int | None] | None:
    """The time of a date that begins with its year, as in ISO 8601 and EXIF, and its offset in minutes."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, _, month, day, clock = match.groups("")
        with suppress(ValueError):
            time = datetime.datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{clock}")
            if (offset := time.utcoffset()) is None:
                return time.replace(tzinfo=datetime.UTC).timestamp(), None
            return time.timestamp(), offset // datetime.timedelta(minutes=1)
    return None


def period(text: str) -> Period | None:
    """Also of a year, a month, or a date that names its month. 01/06/2024 could be either of two days."""
    text = _in_digits(text)
    if partial := _YEAR_OR_MONTH.fullmatch(text):
        first = 12 * int(partial[1]) + int(partial[2] or 1) - 1
        return Period(_start_of(first), _start_of(first + (1 if partial[2] else 12)))
    if (found := moment(text)) is None:
        return None
    start, offset = found
    end = start + _DAY if len(text) <= len("2024-05-01") else math.nextafter(start, math.inf)
    return Period(start, end, is_local=offset is None)


def _in_digits(text: str) -> str:
    if re.fullmatch(r"(\d\d? )?[A-Za-z]+ (\d\d?,? )?\d{4}", text):
        for spelling, digits in _NAMED_MONTHS.items():
            for month in ("%B", "%b"):
                with suppress(ValueError):
                    date = datetime.datetime.strptime(text.replace(",", ""), spelling.replace("%B", month))
                    return date.strftime(digits)
    return text


def _start_of(month: int) -> float:
    return datetime.datetime(month // 12, month % 12 + 1, 1, tzinfo=datetime.UTC).timestamp()
