"""One request of an ingest stream, in two steps: describe its pictures, then commit them together."""

import hashlib
from dataclasses import dataclass, field

from lookalike import limits
from lookalike.v1 import common_pb2, extractor_pb2
from lookalike.v1 import indexer_pb2 as pb
from lookalike_services.indexer.images import Description, Images
from lookalike_services.indexer.intake import Intake
from lookalike_services.indexer.validation import check_image
from lookalike_services.runtime.errors import ServiceError, check_layout, check_limit, unmet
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
    layout: str
    ticket: bytes | None = None
    refused: dict[int, common_pb2.Failure] = field(default_factory=dict)
    """By position in the request."""
    descriptions: dict[bytes, Description] = field(default_factory=dict)
    """By content hash. Stored ones are copied here, since their images may be gone by the commit."""


async def describe(store: Store, peers: Peers, intake: Intake, request: pb.AddImagesRequest) -> Batch:
    check_limit(len(request.images), limits.PICTURES_PER_REQUEST, "images in one request")
    async with intake.holding(request.ByteSize()):
        extraction = extractor_pb2.DescribePicturesRequest()
        batch, unknown = await store.read(lambda transaction: _sort_out(transaction, request, extraction))
        if unknown:
            response = await peers.call(extraction, extractor_pb2.DescribePicturesResponse)
            check_layout(response.layout, batch.layout, "extractor")
            batch.descriptions.update(zip(unknown, response.descriptions, strict=True))
    return batch


def _sort_out(
    transaction: Transaction, request: pb.AddImagesRequest, extraction: extractor_pb2.DescribePicturesRequest
) -> tuple[Batch, list[bytes]]:
    """Refuses bad images. Puts content that the collection lacks in `extraction`, and lists its hashes."""
    images = Images(transaction, request.collection)
    batch, extraction.model = Batch(request, images.layout), images.collection.model
    unknown: list[bytes] = []
    for position, image in enumerate(request.images):
        try:
            check_image(image)
        except ServiceError as error:
            batch.refused[position] = error.failure()
            continue
        content = image.content if image.HasField("content") else None
        if content is not None:
            image.content_hash = hashlib.sha256(content).digest()
        if description := images.description(image.content_hash):
            batch.descriptions[image.content_hash] = description
        elif content is not None and image.content_hash not in unknown:
            unknown.append(image.content_hash)
            extraction.pictures.add(content=content)
    batch.ticket = ticket_of(request)
    return batch, [] if transaction.recall(batch.ticket) is not None else unknown


def commit(transaction: Transaction, batch: Batch) -> pb.AddImagesResponse:
    response = pb.AddImagesResponse()
    with Images.changing(transaction, batch.request.collection) as images:
        if images.layout != batch.layout:
            message = f"The collection {images.collection.name!r} was replaced. Add the images again."
            raise unmet("COLLECTION_REPLACED", message)
        for position, image in enumerate(batch.request.images):
            response.results.append(_put(images, image, _description(images, batch, position)))
    return response


def _put(images: Images, new: pb.NewImage, description: Description) -> pb.AddResult:
    if description.HasField("failure"):
        return pb.AddResult(id=new.id, outcome=pb.OUTCOME_FAILED, failure=description.failure)
    old = images.get(new.id) if new.source else None
    if old is None or old.image.source == new.source:
        return pb.AddResult(id=new.id, outcome=images.put(new, description))
    if old.image.content_hash == new.content_hash:
        return pb.AddResult(id=new.id, outcome=pb.OUTCOME_UNCHANGED)
    return pb.AddResult(id=new.id, outcome=pb.OUTCOME_FAILED, failure=_ID_TAKEN.failure())


def _description(images: Images, batch: Batch, position: int) -> Description:
    if position in batch.refused:
        return Description(failure=batch.refused[position])
    content_hash = batch.request.images[position].content_hash
    # An earlier request of the stream may have brought the content since this one was sorted out.
    description = batch.descriptions.get(content_hash) or images.description(content_hash)
    return description or Description(failure=_CONTENT_NEEDED.failure())
