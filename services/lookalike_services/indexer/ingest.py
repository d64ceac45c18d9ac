"""One request of an ingest stream, in two steps: describe its pictures, then commit them together."""

import hashlib
from dataclasses import dataclass, field

from lookalike import limits
from lookalike.v1 import common_pb2
from lookalike.v1 import indexer_pb2 as pb
from lookalike_services.core.layout import Features, Layout
from lookalike_services.indexer import describing
from lookalike_services.indexer.describing import Order
from lookalike_services.indexer.images import Content, Images
from lookalike_services.indexer.intake import Intake
from lookalike_services.indexer.schema import Schema
from lookalike_services.indexer.validation import check_image
from lookalike_services.runtime.errors import ServiceError, check_limit, unmet
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.store import Store, Transaction, ticket_of

_CONTENT_NEEDED = unmet("CONTENT_NEEDED", "The collection holds no picture with that hash. Send its content.")
_ID_TAKEN = unmet(
    "ID_TAKEN", "Another picture was added under this id. Delete that image, or rename the file."
)


@dataclass
class Batch:
    request: pb.AddImagesRequest
    """Its images name their pictures by hash."""
    identity: bytes
    ticket: bytes | None = None
    refused: dict[int, common_pb2.Failure] = field(default_factory=dict)
    """By position in the request."""
    unreadable: dict[bytes, common_pb2.Failure] = field(default_factory=dict)
    contents: dict[bytes, Content] = field(default_factory=dict)
    """These two by content hash. Stored ones are copied, since their images may be gone by the commit."""


async def describe(store: Store, peers: Peers, intake: Intake, request: pb.AddImagesRequest) -> Batch:
    check_limit(len(request.images), limits.PICTURES_PER_REQUEST, "images in one request")
    async with intake.holding(request.ByteSize()):
        batch, orders, schema = await store.read(lambda transaction: _sort_out(transaction, request))
        for content_hash, description in (await describing.describe(peers, orders)).items():
            if description.HasField("failure"):
                batch.unreadable[content_hash] = description.failure
                continue
            features = Features(Layout.of(orders[content_hash].blocks), description.features)
            if stored := batch.contents.get(content_hash):
                features = schema.merged((stored.features, features))
            batch.contents[content_hash] = Content(features, description.thumbnail, description.facts)
    return batch


def _sort_out(
    transaction: Transaction, request: pb.AddImagesRequest
) -> tuple[Batch, dict[bytes, Order], Schema]:
    """Refuses bad images, and orders the blocks that the collection lacks of the others."""
    images = Images(transaction, request.collection)
    batch, schema = Batch(request, images.collection.identity), images.schema
    orders: dict[bytes, Order] = {}
    for position, image in enumerate(request.images):
        try:
            check_image(image)
        except ServiceError as error:
            batch.refused[position] = error.failure()
            continue
        file = image.content if image.HasField("content") else None
        if file is not None:
            image.content_hash = hashlib.sha256(file).digest()
        if stored := images.content(image.content_hash):
            batch.contents[image.content_hash] = stored
        blocks = schema.lacking(stored.features.layout) if stored else schema.kept.blocks
        if file is not None and blocks:
            orders[image.content_hash] = Order(file, blocks)
    batch.ticket = ticket_of(request)
    return batch, {} if transaction.recall(batch.ticket) is not None else orders, schema


def commit(transaction: Transaction, batch: Batch) -> pb.AddImagesResponse:
    response = pb.AddImagesResponse()
    with Images.changing(transaction, batch.request.collection) as images:
        if images.collection.identity != batch.identity:
            message = f"The collection {images.collection.name!r} was replaced. Add the images again."
            raise unmet("COLLECTION_REPLACED", message)
        for position, image in enumerate(batch.request.images):
            if failure := batch.refused.get(position) or batch.unreadable.get(image.content_hash):
                response.results.append(_failed(image, failure))
            else:
                response.results.append(_put(images, image, batch.contents.get(image.content_hash)))
    return response


def _put(images: Images, new: pb.NewImage, known: Content | None) -> pb.AddResult:
    # An earlier request of the stream may have brought the content since this one was sorted out.
    content = images.content(new.content_hash, known)
    if content is None:
        return _failed(new, _CONTENT_NEEDED.failure())
    old = images.get(new.id) if new.source else None
    if old is None or old.image.source == new.source:
        return pb.AddResult(id=new.id, outcome=images.put(new, content))
    if old.image.content_hash != new.content_hash:
        return _failed(new, _ID_TAKEN.failure())
    images.redescribe(old, content)
    return pb.AddResult(id=new.id, outcome=pb.OUTCOME_UNCHANGED)


def _failed(new: pb.NewImage, failure: common_pb2.Failure) -> pb.AddResult:
    return pb.AddResult(id=new.id, outcome=pb.OUTCOME_FAILED, failure=failure)
