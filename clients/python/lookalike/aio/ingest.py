"""One run of adding images: it sends only what the collection lacks, and counts what became of each."""

import os
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing

from lookalike import errors, folders, limits, uploads
from lookalike.names import to_text
from lookalike.results import Failure, Report
from lookalike.uploads import NewImage
from lookalike.v1 import indexer_pb2

from .primitives import each, off_loop
from .transport import Transport, request_id

Progress = Callable[[Report, int | None], None]
"""Called as a run goes on, with the report so far and the number of images in all, if that is known."""

Entry = indexer_pb2.CheckImagesRequest.Entry


class Ingest:
    def __init__(self, transport: Transport, collection: str, progress: Progress | None = None) -> None:
        self._transport = transport
        self._collection = collection
        self._progress = progress or (lambda report, total: None)
        self._report = Report()
        self._total: int | None = None

    async def one(self, image: NewImage) -> str:
        failures: list[errors.LookalikeError] = []
        async for result in self._send([image], lambda _, error: failures.append(error)):
            if result.HasField("failure"):
                result.failure.message = f"Cannot add {result.id!r}. {result.failure.message}"
                failures.append(errors.from_failure(result.failure))
        if failures:
            raise failures[0]
        return image.identify()

    async def many(self, images: Iterable[NewImage]) -> Report:
        def note(image: NewImage, error: errors.LookalikeError) -> None:
            self._report.failed.append(Failure(image.identify(), str(error)))

        self._progress(self._report, self._total)
        async for result in self._send(images, note):
            self._report.count([result])
            self._progress(self._report, self._total)
        return self._report

    async def folder(self, folder: str | os.PathLike[str]) -> Report:
        path = await off_loop(folders.locate, folder)
        claim = indexer_pb2.ClaimSourceRequest(collection=self._collection, source=to_text(str(path)))
        source = (await self._transport.call(claim, indexer_pb2.ClaimSourceResponse)).source
        found = await off_loop(lambda: list(folders.scan(path, source)))
        wanted: set[str] = set()
        for start in range(0, len(found), limits.IDS_PER_REQUEST):
            batch = found[start : start + limits.IDS_PER_REQUEST]
            checked = await self._check(Entry(id=image.id, version=image.version) for image in batch)
            wanted.update(checked.missing, checked.stale)
        self._total, self._report.unchanged = len(found), len(found) - len(wanted)
        return await self.many(image for image in found if image.id in wanted)

    async def _check(self, entries: Iterable[Entry]) -> indexer_pb2.CheckImagesResponse:
        request = indexer_pb2.CheckImagesRequest(collection=self._collection, entries=entries)
        return await self._transport.call(request, indexer_pb2.CheckImagesResponse)

    async def _send(
        self, images: Iterable[NewImage], on_failure: Callable[[NewImage, errors.LookalikeError], None]
    ) -> AsyncIterator[indexer_pb2.AddResult]:
        async def requests() -> AsyncIterator[indexer_pb2.AddImagesRequest]:
            async for batch in each(uploads.batches(images, on_failure)):
                yield indexer_pb2.AddImagesRequest(
                    request_id=request_id(), collection=self._collection, images=batch
                )

        await self._check([])  # fails before any file is read, and lets the stream outlast a restart
        async with aclosing(self._transport.stream(requests(), indexer_pb2.AddImagesResponse)) as responses:
            async for response in responses:
                for result in response.results:
                    yield result
