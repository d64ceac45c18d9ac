"""One page of results, by whichever method: from messages to rankings and back."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lookalike import limits
from lookalike.v1 import retrieval_pb2 as pb
from lookalike_services.retrieval import notes
from lookalike_services.retrieval.query import Query
from lookalike_services.retrieval.ranking import adaptive, paper, regions
from lookalike_services.retrieval.ranking.ranking import NO_MARKS, Marks, Ranking
from lookalike_services.retrieval.ranking.selection import allowed
from lookalike_services.retrieval.replica.snapshot import Snapshot
from lookalike_services.runtime.errors import unknown_image


def search(snapshot: Snapshot, query: Query) -> pb.SearchResponse:
    if query.search.method == pb.METHOD_ADAPTIVE:
        return _page(snapshot, query, adaptive.rank(snapshot, query, NO_MARKS), NO_MARKS)
    return _page(snapshot, query, paper.page(snapshot, query, paper.search(snapshot, query)), NO_MARKS)


def step(snapshot: Snapshot, query: Query, request: pb.StepRequest) -> pb.StepResponse:
    for id, row in zip(request.required_ids, snapshot.rows_of(request.required_ids), strict=True):
        if row < 0:
            raise unknown_image(id, query.search.collection)
    marks, deleted = _locate(snapshot, request.marks)
    response = pb.StepResponse(deleted_ids=deleted)
    if query.search.method == pb.METHOD_ADAPTIVE:
        page = adaptive.rank(snapshot, query, marks)
    else:
        database = _revised_database(snapshot, query, request, marks)
        response.database.ids.extend(image.id for image in snapshot.images(database.rows))
        response.database.scores.extend(database.scores.tolist())
        page = paper.page(snapshot, query, database)
    response.page.CopyFrom(_page(snapshot, query, page, marks))
    response.finished = bool(
        np.isin(page.rows, marks.relevant, kind="sort").all()
    )  # true of an empty page too
    return response


def all_scores(snapshot: Snapshot, query: Query, given: pb.Marks) -> Iterator[pb.Scores]:
    """Every allowed image's adaptive score, best first, a batch at a time."""
    marks, _ = _locate(snapshot, given)
    rows = np.flatnonzero(allowed(snapshot, query.search))
    ranking = adaptive.Scorer(snapshot, query, marks).score(rows).best(snapshot, len(rows))
    for start in range(0, len(rows), limits.IDS_PER_REQUEST):
        batch = ranking.take(slice(start, start + limits.IDS_PER_REQUEST))
        yield pb.Scores(ids=[image.id for image in snapshot.images(batch.rows)], values=batch.scores.tolist())


def find_images(snapshot: Snapshot, request: pb.FindImagesRequest) -> pb.FindImagesResponse:
    rows = snapshot.rows_of(request.ids)
    rows = rows[rows >= 0]
    images, shown = snapshot.images(rows), allowed(snapshot, request.search)[rows]
    barred = [image.id for image, is_shown in zip(images, shown, strict=True) if not is_shown]
    return pb.FindImagesResponse(images=images, barred_ids=barred)


def _locate(snapshot: Snapshot, marks: pb.Marks) -> tuple[Marks, list[str]]:
    """The rows of the marked images that exist, and the ids of those that do not."""
    found, deleted = [], []
    for ids in (marks.relevant, marks.irrelevant, marks.passed):
        rows = snapshot.rows_of(ids)
        found.append(rows[rows >= 0])
        deleted += [ids[position] for position in np.flatnonzero(rows < 0).tolist()]
    return Marks(*found), deleted


def _revised_database(snapshot: Snapshot, query: Query, request: pb.StepRequest, marks: Marks) -> Ranking:
    if request.HasField("search"):
        if query.words is None and not len(query.examples):  # a session started from marks alone
            query = replace(query, examples=snapshot.records(marks.relevant[: limits.PICTURES_PER_REQUEST]))
        database = paper.search(snapshot, query)
        if not request.required_ids:
            return database
    else:
        rows = snapshot.rows_of(request.database.ids)
        database = Ranking(rows, np.array(request.database.scores, np.float32)).take(
            np.flatnonzero(rows >= 0)
        )
    revise = partial(
        paper.revise, snapshot, query, marks=marks, describe=query.search.method == pb.METHOD_PAPER
    )
    if not (query.search.HasField("filter") or query.search.exclude):
        return revise(database)
    # Metadata may have changed since the first page. A ticked image that is barred votes, but is not shown.
    mask = allowed(snapshot, query.search)
    database = revise(database.take(np.flatnonzero(mask[database.rows])))
    return database.take(np.flatnonzero(mask[database.rows]))


def _page(snapshot: Snapshot, query: Query, ranking: Ranking, marks: Marks) -> pb.SearchResponse:
    weighting = [pb.Degree(name=name, value=share) for name, share in ranking.weighting.items()]
    # The papers score examples by distance and rounds by votes.
    are_memberships = query.search.method == pb.METHOD_ADAPTIVE or not (
        len(query.examples) or len(marks.relevant)
    )
    page = pb.SearchResponse(
        understood=query.understood,
        weighting=weighting,
        notes=notes.of_page(snapshot, query, ranking, are_memberships),
    )
    places = {
        name: boxes.round(3).tolist() for name, boxes in regions.places(snapshot, query, ranking).items()
    }
    explanation = {name: values.tolist() for name, values in ranking.explanation.items()}
    images = snapshot.packed_images(ranking.rows)
    for position, (image, score) in enumerate(zip(images, ranking.scores.tolist(), strict=True)):
        hit = page.hits.add(score=score)
        hit.image.MergeFromString(image)
        for name, values in explanation.items():
            hit.explanation.add(name=name, value=values[position])
        for name, boxes in places.items():
            region = hit.regions[name]
            region.left, region.top, region.right, region.bottom = boxes[position]
    return page
