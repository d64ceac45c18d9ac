"""The indexer's servicer."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Any

from lookalike.protocol import limits
from lookalike.v1 import indexer_pb2 as pb
from lookalike.v1.extractor_pb2 import LoadModelRequest, LoadModelResponse
from lookalike.v1.indexer_pb2_grpc import add_IndexerServiceServicer_to_server
from lookalike_services.core import refits
from lookalike_services.core.models import DEFAULT_MODEL, NO_MODEL, is_named, is_variant, own_dimensions
from lookalike_services.indexer import (
    backup,
    catalogue,
    feed,
    ingest,
    model_change,
    restore,
    sources,
    tables,
    updates,
)
from lookalike_services.indexer.budget import UploadBudget
from lookalike_services.indexer.concepts import Concepts
from lookalike_services.indexer.fitting import Fitter, compile_kernels
from lookalike_services.indexer.images import Images
from lookalike_services.indexer.parking import expire_parked
from lookalike_services.runtime import calls, paging
from lookalike_services.runtime.errors import ServiceError, check_limit, invalid, unknown_image
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.service import Service
from lookalike_services.runtime.settings import Settings
from lookalike_services.runtime.store import idempotency_key_of
from lookalike_services.runtime.stores import open_store
from lookalike_services.runtime.streams import in_order
from lookalike_services.runtime.transaction import Transaction, in_batches

REQUESTS_AHEAD = 3  # one commits while the extractor works on the next and has another waiting
VECTOR_PAGE_BYTES = 16 << 20

Method = Callable[..., Any]


def _reading(method: Method) -> Method:
    """Runs a method on a thread, in a read transaction that it gets after its request."""
    return lambda self, request: self._store.read(partial(method, self, request))


def _looking(method: Method) -> Method:
    """The same for a method that is quick."""
    return lambda self, request: self._store.look(partial(method, self, request))


def _writing(method: Method) -> Method:
    """Runs a method in a write transaction, and only once for each request id."""
    kind = method.__annotations__["return"]

    async def write(self: Indexer, request: Any) -> Any:
        work = partial(method, self, request)
        response = await self._store.write_once(idempotency_key_of(request), kind, work)
        if request.DESCRIPTOR.name.startswith(("Delete", "Prune")):  # so that it leaves the disk soon
            self.has_chores.set()
        return response

    return write


class Indexer(Service):
    register = add_IndexerServiceServicer_to_server
    calls_on = ("extractor",)

    def __init__(self, settings: Settings, folder: Path, peers: Peers) -> None:
        super().__init__(settings, folder, peers)
        self._store = open_store(settings, folder, tables.ALL)
        self._fitter = Fitter(self._store)
        self._budget = UploadBudget(settings.threads * limits.PICTURE_BYTES)

    async def prepare(self) -> None:
        if not self.settings.on_demand:
            await asyncio.to_thread(compile_kernels)

    async def upkeep(self, is_last: bool = False) -> None:
        chores = catalogue.empty_trash, feed.drop_old_deletions, expire_parked
        if await self._store.sweep(*chores, is_last=is_last):
            self.has_chores.set()

    def close(self) -> None:
        self._store.close()

    async def PrepareModel(self, request: pb.PrepareModelRequest) -> AsyncIterator[pb.PrepareModelResponse]:
        async for news in self._load_model(request.collection):
            if news.HasField("progress"):
                yield pb.PrepareModelResponse(progress=news.progress)

    async def CreateCollection(self, request: pb.CreateCollectionRequest) -> pb.CreateCollectionResponse:
        variant = request.model
        async for news in self._load_model(request):
            variant = news.variant

        def create(transaction: Transaction) -> pb.CreateCollectionResponse:
            found = catalogue.existing(transaction, request)
            collection = found or catalogue.create(transaction, request.name, variant)
            return pb.CreateCollectionResponse(collection=catalogue.public(collection))

        return await self._store.write_once(idempotency_key_of(request), pb.CreateCollectionResponse, create)

    async def _load_model(self, request: pb.CreateCollectionRequest) -> AsyncIterator[LoadModelResponse]:
        """The extractor's news of the collection's model. None if it has no model, or was made already."""

        def model_for(transaction: Transaction) -> str:
            if transaction.recall(idempotency_key_of(request)) is not None:
                return NO_MODEL
            found = catalogue.existing(transaction, request)
            return found.model if found else request.model or DEFAULT_MODEL

        async for news in self._news_of(await self._store.look(model_for)):
            yield news

    async def _news_of(self, model: str) -> AsyncIterator[LoadModelResponse]:
        check_limit(own_dimensions(model), limits.VECTOR_DIMENSIONS, "numbers in each vector")
        if is_variant(model):
            async for news in self.peers.receive_all(LoadModelRequest(model=model), LoadModelResponse):
                yield news

    async def GetCollection(self, request: pb.GetCollectionRequest) -> pb.GetCollectionResponse:
        return pb.GetCollectionResponse(collection=catalogue.public(await self._load(request.collection)))

    @_looking
    def ListCollections(
        self, request: pb.ListCollectionsRequest, transaction: Transaction
    ) -> pb.ListCollectionsResponse:
        caller = calls.current.get().caller
        entries = transaction.scan(tables.COLLECTIONS, after=paging.start_after(request))
        page, token = paging.take(
            request, (entry for entry in entries if caller.may("read", entry[0].decode()))
        )
        collections = map(catalogue.public, map(catalogue.StoredCollection.FromString, page))
        return pb.ListCollectionsResponse(collections=collections, next_page_token=token)

    async def UpdateCollection(self, request: pb.UpdateCollectionRequest) -> pb.UpdateCollectionResponse:
        def update(transaction: Transaction) -> pb.UpdateCollectionResponse:
            collection = catalogue.load(transaction, request.collection)
            if request.HasField("public_positions"):
                collection.public_positions = request.public_positions
            catalogue.save(transaction, collection)
            return pb.UpdateCollectionResponse(collection=catalogue.public(collection))

        return await self._store.write(update)

    @_writing
    def DeleteCollection(
        self, request: pb.DeleteCollectionRequest, transaction: Transaction
    ) -> pb.DeleteCollectionResponse:
        catalogue.delete(transaction, request.collection)
        return pb.DeleteCollectionResponse()

    async def BeginModelChange(
        self, request: pb.BeginModelChangeRequest
    ) -> AsyncIterator[pb.BeginModelChangeResponse]:
        if not request.model:
            raise invalid(f"Name the model to change to, such as {DEFAULT_MODEL!r}.")
        found = await self._load(request.collection)
        # A name keeps the precision that was chosen for it, so that a change goes on where it stopped.
        known = (model for model in (found.next_model, found.model) if is_named(model, request.model))
        variant = next(known, request.model)
        async for news in self._news_of(variant):
            if news.HasField("progress"):
                yield pb.BeginModelChangeResponse(progress=news.progress)
            variant = news.variant or variant
        await self._store.write(partial(model_change.begin, name=request.collection, variant=variant))

    def FinishModelChange(
        self, request: pb.FinishModelChangeRequest
    ) -> AsyncIterator[pb.FinishModelChangeResponse]:
        return model_change.Finishing(self._store, self.peers, request).run()

    @_writing
    def SwapCollection(
        self, request: pb.SwapCollectionRequest, transaction: Transaction
    ) -> pb.SwapCollectionResponse:
        collection = catalogue.swap(transaction, request.collection, request.replacement)
        return pb.SwapCollectionResponse(collection=catalogue.public(collection))

    async def BackUpCollections(
        self, request: pb.BackUpCollectionsRequest
    ) -> AsyncIterator[pb.BackUpCollectionsResponse]:
        async with aclosing(backup.stream(self._store)) as chunks:
            async for chunk in chunks:
                yield pb.BackUpCollectionsResponse(chunk=chunk)

    async def RestoreCollections(
        self, requests: AsyncIterator[pb.RestoreCollectionsRequest]
    ) -> pb.RestoreCollectionsResponse:
        restored = await restore.restore(self._store, aiter(requests))
        return pb.RestoreCollectionsResponse(collections=map(catalogue.public, restored))

    async def ClaimSource(self, request: pb.ClaimSourceRequest) -> pb.ClaimSourceResponse:
        claim = partial(sources.claim, request=request)
        return pb.ClaimSourceResponse(source=await self._store.write(claim))

    @_reading
    def CheckImages(self, request: pb.CheckImagesRequest, transaction: Transaction) -> pb.CheckImagesResponse:
        check_limit(len(request.entries), limits.IDS_PER_REQUEST, "ids in one request")
        images, response = Images(transaction, request.collection), pb.CheckImagesResponse()
        images.expect_ids(entry.id for entry in request.entries)
        images.contents.expect([entry.content_hash for entry in request.entries], tables.CONTENTS)
        for entry in request.entries:
            stored = images.get(entry.id)
            if stored is None:
                response.missing.append(entry.id)
            elif stored.image.version != entry.version or images.is_outdated(stored):
                response.stale.append(entry.id)
            if images.contents.has(entry.content_hash):
                response.known_content.append(entry.id)
        return response

    async def AddImages(
        self, requests: AsyncIterator[pb.AddImagesRequest]
    ) -> AsyncIterator[pb.AddImagesResponse]:
        describe = partial(ingest.describe, self._store, self.peers, self._budget)
        admitted = self._budget.paced(ingest.receive(self._store, self.folder, requests))
        async with aclosing(in_order(admitted, describe, REQUESTS_AHEAD)) as uploads:
            async for upload in uploads:
                commit = partial(ingest.commit, upload=upload)
                yield await self._store.write_once(
                    upload.idempotency_key,
                    pb.AddImagesResponse,
                    commit,
                    scope=upload.request.collection.encode(),
                )

    async def PutImages(self, request: pb.PutImagesRequest) -> pb.PutImagesResponse:
        async def only() -> AsyncIterator[pb.AddImagesRequest]:
            yield pb.AddImagesRequest(
                request_id=request.request_id, collection=request.collection, images=request.images
            )

        (response,) = [each async for each in self.AddImages(only())]
        return pb.PutImagesResponse(results=response.results)

    @_writing
    def UpdateMetadata(
        self, request: pb.UpdateMetadataRequest, transaction: Transaction
    ) -> pb.UpdateMetadataResponse:
        updates.apply(transaction, [request])
        return pb.UpdateMetadataResponse()

    async def UpdateImages(self, requests: AsyncIterator[pb.UpdateImagesRequest]) -> pb.UpdateImagesResponse:
        await updates.apply_stream(self._store, self.folder, requests)
        return pb.UpdateImagesResponse()

    @_reading
    def GetImages(self, request: pb.GetImagesRequest, transaction: Transaction) -> pb.GetImagesResponse:
        check_limit(len(request.ids), limits.IDS_PER_REQUEST, "ids in one request")
        images, response = Images(transaction, request.collection), pb.GetImagesResponse()
        for batch in in_batches(request.ids):
            images.expect_ids(batch, *_tables_for(request))
            for id in batch:
                if stored := images.get(id):
                    response.images.append(
                        images.public(stored, request.with_thumbnails, request.with_vectors)
                    )
                elif not request.skip_unknown:
                    raise unknown_image(id, request.collection)
        return response

    @_reading
    def ListImages(self, request: pb.ListImagesRequest, transaction: Transaction) -> pb.ListImagesResponse:
        images, wanted = Images(transaction, request.collection), set(request.sources)
        if request.with_vectors:
            fitting = VECTOR_PAGE_BYTES // images.schema.searched.dtype.itemsize
            request.page_size = min(request.page_size or paging.DEFAULT_SIZE, fitting)
        entries = images.scan(paging.start_after(request), request.parked)
        page, token = paging.take(
            request, (entry for entry in entries if not wanted or entry[1].image.source in wanted)
        )
        if request.only_ids:
            return pb.ListImagesResponse(ids=[stored.image.id for stored in page], next_page_token=token)
        images.contents.expect([stored.image.content_hash for stored in page], *_tables_for(request))
        for stored in page:
            stored.image.outdated = not request.parked and images.is_outdated(stored)
        listed = (images.public(stored, request.with_thumbnails, request.with_vectors) for stored in page)
        return pb.ListImagesResponse(images=listed, next_page_token=token)

    @_writing
    def DeleteImages(
        self, request: pb.DeleteImagesRequest, transaction: Transaction
    ) -> pb.DeleteImagesResponse:
        check_limit(len(request.ids), limits.IDS_PER_REQUEST, "ids in one request")
        with Images.changing(transaction, request.collection) as images:
            images.expect_ids(request.ids, tables.CONTENTS, tables.FEATURES)
            for id in filter(request.heirs.__contains__, request.ids):
                if (gone := images.get(id)) and (heir := images.get(request.heirs[id])):
                    images.merge_into(gone, heir)
            return pb.DeleteImagesResponse(deleted_count=sum(map(images.delete, request.ids)))

    async def DeleteKeys(self, request: pb.DeleteKeysRequest) -> pb.DeleteKeysResponse:
        def delete(transaction: Transaction) -> pb.DeleteKeysResponse:
            if request.HasField("refusal"):
                raise ServiceError.of(request.refusal)
            with Images.changing(transaction, request.collection, request.collection_identity) as images:
                return pb.DeleteKeysResponse(deleted_count=images.delete_keys(request.keys))

        idempotency_key = idempotency_key_of(pb.DeleteKeysRequest(request_id=request.request_id))
        response = await self._store.write_once(idempotency_key, pb.DeleteKeysResponse, delete)
        self.has_chores.set()
        return response

    @_writing
    def PruneImages(self, request: pb.PruneImagesRequest, transaction: Transaction) -> pb.PruneImagesResponse:
        check_limit(len(request.entries), limits.IDS_PER_REQUEST, "ids in one request")
        return sources.prune(transaction, request)

    @_reading
    def ListConcepts(
        self, request: pb.ListConceptsRequest, transaction: Transaction
    ) -> pb.ListConceptsResponse:
        stored = Concepts(Images(transaction, request.collection)).all()
        return pb.ListConceptsResponse(concepts=[concept.summary for concept in stored.values()])

    @_writing
    def DeleteConcept(
        self, request: pb.DeleteConceptRequest, transaction: Transaction
    ) -> pb.DeleteConceptResponse:
        Concepts(Images(transaction, request.collection)).delete(request.name)
        return pb.DeleteConceptResponse()

    @_writing
    def PutConcept(self, request: pb.PutConceptRequest, transaction: Transaction) -> pb.PutConceptResponse:
        images = Images(transaction, request.collection, request.lesson.query.collection_identity)
        return pb.PutConceptResponse(concept=Concepts(images).put(request))

    @_looking
    def ReadConcept(self, request: pb.ReadConceptRequest, transaction: Transaction) -> pb.ReadConceptResponse:
        check_limit(len(request.keys), limits.PICTURES_PER_REQUEST, "keys in one request")
        concepts = Concepts(Images(transaction, request.collection))
        concept = concepts.load(request.name)
        examples = {key.hex(): concepts.example(concept.summary.name, key) for key in request.keys}
        return pb.ReadConceptResponse(
            concept=None if concept.version == request.version else concept,
            examples={key: example.features for key, example in examples.items() if example},
        )

    async def ReadFeed(self, request: pb.ReadFeedRequest) -> pb.ReadFeedResponse:
        collection = await self._load(request.collection)  # every search asks, and mostly nothing has changed
        page = feed.head(collection, request)
        if not request.HasField("position") and page.image_count > refits.LARGE:
            self._store.expect_long_read()
        has_refitted = await self._fitter.settle(collection, request)
        news = page.head - page.position.revision
        if has_refitted or not request.HasField("position") or (news > feed.FEW_CHANGES and not page.restart):
            page = await self._store.read(partial(feed.read, request=request))
        elif news:
            page = await self._store.look(partial(feed.read, request=request))
        if not page.statistics_version:  # the collection was deleted and made again just now
            return await self.ReadFeed(request)
        return page

    async def _load(self, name: str) -> catalogue.StoredCollection:
        return await self._store.look(partial(catalogue.load, name=name))


def _tables_for(request: pb.GetImagesRequest | pb.ListImagesRequest) -> list[str]:
    return [tables.THUMBNAILS] * request.with_thumbnails + [tables.FEATURES] * request.with_vectors
