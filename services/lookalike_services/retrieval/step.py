"""One page of results, by whichever method: from messages to rankings and back."""

from collections.abc import Iterable

import numpy as np

from lookalike.v1 import retrieval_pb2 as pb
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking import adaptive, paper
from lookalike_services.retrieval.ranking.ranking import NO_MARKS, Marks, Ranking
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import unknown_image


def search(snapshot: Snapshot, query: Query) -> pb.SearchResponse:
    if query.search.method == pb.METHOD_ADAPTIVE:
        return _page(snapshot, query, adaptive.rank(snapshot, query, NO_MARKS))
    return _page(snapshot, query, paper.page(snapshot, query, paper.search(snapshot, query)))


def step(snapshot: Snapshot, query: Query, request: pb.StepRequest) -> pb.StepResponse:
    for id, row in zip(request.required_ids, snapshot.rows_of(request.required_ids), strict=True):
        if row < 0:
            raise unknown_image(id, query.search.collection)
    response = pb.StepResponse()

    def existing(ids: Iterable[str]) -> Rows:
        rows = snapshot.rows_of(ids)
        response.deleted_ids.extend(id for id, row in zip(ids, rows.tolist(), strict=True) if row < 0)
        return rows[rows >= 0]

    marks = Marks(
        existing(request.marks.relevant), existing(request.marks.irrelevant), existing(request.marks.passed)
    )
    if query.search.method == pb.METHOD_ADAPTIVE:
        page = adaptive.rank(snapshot, query, marks)
    else:
        database = _revised_database(snapshot, query, request, marks)
        response.database.ids.extend(image.id for image in snapshot.images(database.rows))
        response.database.scores.extend(database.scores.tolist())
        page = paper.page(snapshot, query, database)
    response.page.CopyFrom(_page(snapshot, query, page))
    response.finished = bool(np.isin(page.rows, marks.relevant).all())  # true of an empty page too
    return response


def _revised_database(snapshot: Snapshot, query: Query, request: pb.StepRequest, marks: Marks) -> Ranking:
    if request.HasField("search"):
        return paper.search(snapshot, query)
    rows = snapshot.rows_of(request.database.ids)
    database = Ranking(rows, np.array(request.database.scores, np.float32)).take(np.flatnonzero(rows >= 0))
    return paper.revise(snapshot, query, database, marks, describe=query.search.method == pb.METHOD_PAPER)


def _page(snapshot: Snapshot, query: Query, ranking: Ranking) -> pb.SearchResponse:
    page = pb.SearchResponse(understood=query.understood)
    explanation = {name: values.tolist() for name, values in ranking.explanation.items()}
    images = snapshot.packed_images(ranking.rows)
    for position, (image, score) in enumerate(zip(images, ranking.scores.tolist(), strict=True)):
        hit = page.hits.add(score=score)
        hit.image.MergeFromString(image)
        for name, values in explanation.items():
            hit.explanation.add(name=name, value=values[position])
    return page
