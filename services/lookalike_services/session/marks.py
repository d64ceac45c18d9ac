"""What a user has said of each image, round upon round."""

from collections.abc import Iterable, Sequence

from lookalike.v1.retrieval_pb2 import Marks
from lookalike.v1.session_pb2 import GiveFeedbackRequest, StartSessionRequest
from lookalike_services.runtime.errors import invalid, quoted

_KINDS = ("relevant", "irrelevant", "passed")


def combine(rounds: Iterable[Marks]) -> Marks:
    """Each image's latest mark, in the order they were given."""
    latest: dict[str, str] = {}
    for marks in rounds:
        for kind in _KINDS:
            for id in getattr(marks, kind):
                latest.pop(id, None)
                latest[id] = kind
    return Marks(**{kind: [id for id, mark in latest.items() if mark == kind] for kind in _KINDS})


def everything(marks: Marks) -> set[str]:
    return {*marks.relevant, *marks.irrelevant, *marks.passed}


def at_start(request: StartSessionRequest) -> Marks:
    known = GiveFeedbackRequest(relevant=request.relevant, irrelevant=request.irrelevant)
    return changes(known, [], Marks())


def changes(feedback: GiveFeedbackRequest, page: Sequence[str], earlier: Marks) -> Marks:
    """What one feedback adds to the earlier marks. Ticks keep the order of the page, as the paper asks."""
    relevant, irrelevant = dict.fromkeys(feedback.relevant), dict.fromkeys(feedback.irrelevant)
    if both := relevant.keys() & irrelevant.keys():
        raise invalid(f"The image {quoted(min(both))} is marked both relevant and irrelevant. Choose one.")
    ticked, rejected = set(earlier.relevant), set(earlier.irrelevant)
    judged = ticked | rejected | relevant.keys() | irrelevant.keys()
    unmarked = [id for id in page if id not in judged]
    in_page_order = dict.fromkeys([id for id in page if id in relevant]) | relevant
    new = Marks(
        relevant=[id for id in in_page_order if id not in ticked],
        irrelevant=[id for id in irrelevant if id not in rejected],
    )
    (new.irrelevant if feedback.reject_unmarked else new.passed).extend(unmarked)
    return new
