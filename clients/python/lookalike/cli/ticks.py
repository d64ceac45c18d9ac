"""Reads the numbers that a user types to mark a page."""

import re
from collections.abc import Sequence

from lookalike import InvalidInputError

_MARK = re.compile(r"(!?)([0-9]{1,9})(?:-([0-9]{1,9}))?")


def read_marks(answer: str, page: Sequence[str]) -> tuple[list[str], list[str]]:
    """The ticked and the rejected ids of an answer such as "1, 3 5-8 !6". A later mark wins."""
    marks: dict[str, bool] = {}
    for word in re.sub(r" ?- ?", "-", " ".join(answer.replace(",", " ").split())).split():
        if word == "all":
            marks.update(dict.fromkeys(page, True))
        elif match := _MARK.fullmatch(word):
            first, last = sorted((int(match[2]), int(match[3] or match[2])))
            if first < 1 or last > len(page):
                raise InvalidInputError(f"{word} is not on this page, which has {len(page)} images.")
            marks.update(dict.fromkeys(page[first - 1 : last], not match[1]))
        else:
            raise InvalidInputError(f"{word!r} is not a number or a range. Type ? for help.")
    if not marks:
        raise InvalidInputError("That marks no image. Type ? for help.")
    return [id for id in marks if marks[id]], [id for id in marks if not marks[id]]
