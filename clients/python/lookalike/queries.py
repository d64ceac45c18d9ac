"""A search, from Python arguments to its request."""

from collections.abc import Iterable
from typing import Any, Literal, TypedDict, Unpack, cast

from lookalike import filters, limits
from lookalike.arguments import listed
from lookalike.errors import InvalidInputError, checking
from lookalike.uploads import PictureFile, read_picture
from lookalike.v1 import common_pb2, retrieval_pb2

Method = Literal["adaptive", "paper", "paper_dr"]
METHODS = {
    "adaptive": retrieval_pb2.METHOD_ADAPTIVE,
    "paper": retrieval_pb2.METHOD_PAPER,
    "paper_dr": retrieval_pb2.METHOD_PAPER_DR,
}


class Options(TypedDict, total=False):
    """What `search` and `start_session` take besides words. Words, `text`, `image` and `like` combine."""

    text: str | None
    """One phrase for the collection's model, never parsed: the place for what an end user typed."""
    image: PictureFile | Iterable[PictureFile] | None
    """Example pictures, as paths or bytes."""
    region: tuple[float, float, float, float] | None
    """The part of `image` to search by: left, top, right and bottom, as fractions from 0 to 1."""
    like: str | Iterable[str] | None
    """Stored images as examples, by id. They are left out of the results."""
    filter: filters.Filter | None
    """Which images may be results, by their metadata. It is applied before ranking."""
    group_by: str | None
    """A metadata field: of the images that share its value, only the best is a hit."""
    exclude: str | Iterable[str] | None
    """Ids to leave out."""
    limit: int
    """The most hits, or a session's page size. 20 by default."""
    method: Method | str
    min_score: float | None
    exact: bool
    """Score every image exactly, however large the collection."""
    level1: int
    """The paper's cut-offs: 200 images pass level 1, 100 pass level 2, and a ticked image retrieves 10."""
    level2: int
    retrieval_set: int


class Query:
    """One search for `Collection.search_many`. Takes what `Collection.search` takes."""

    def __init__(self, words: str | None = None, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            known = ", ".join(Options.__annotations__)
            raise InvalidInputError(f"A search has no option {min(unknown)!r}. It takes: {known}.")
        self.words = words
        self.options = options

    @property
    def reads_files(self) -> bool:
        return self.options.get("image") is not None

    def request(self, collection: str) -> retrieval_pb2.SearchRequest:
        get = cast(dict[str, Any], self.options).get
        method = get("method", "adaptive")
        if method not in METHODS:
            raise InvalidInputError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
        with checking("this search"):
            region = _region(get("region"))
            examples = [
                retrieval_pb2.Example(content=read_picture(file), region=region)
                for file in listed(get("image"))
            ]
            if region and not examples:
                raise ValueError("a region needs `image`, since the originals of stored images are not kept")
            examples += [retrieval_pb2.Example(id=id) for id in listed(get("like"))]
            request = retrieval_pb2.SearchRequest(
                collection=collection,
                words=self.words,
                text=get("text"),
                examples=examples,
                filter=None if get("filter") is None else filters.pack(get("filter", {})),
                group_by=get("group_by"),
                exclude=listed(get("exclude")),
                method=METHODS[method],
                limit=get("limit"),
                min_score=get("min_score"),
                exact=bool(get("exact")),
                cutoffs=retrieval_pb2.Cutoffs(
                    level1=get("level1"), level2=get("level2"), retrieval_set=get("retrieval_set")
                ),
            )
        if self.reads_files and request.ByteSize() > limits.MESSAGE_BYTES - 1024:
            message = f"The example pictures exceed {limits.MESSAGE_BYTES >> 20} MiB together. Send fewer."
            raise InvalidInputError(message, "LIMIT_EXCEEDED")
        return request


def _region(edges: Iterable[float] | None) -> common_pb2.Region | None:
    if edges is None:
        return None
    left, top, right, bottom = edges
    return common_pb2.Region(left=left, top=top, right=right, bottom=bottom)
