"""The extractor's servicer."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lookalike import limits, metadata
from lookalike.v1 import extractor_pb2 as pb
from lookalike_services.core.layout import DESCRIPTORS
from lookalike_services.extractor.decoding import UnreadableImage, decode
from lookalike_services.extractor.describe import describe
from lookalike_services.extractor.thumbnail import thumbnail
from lookalike_services.runtime.errors import ServiceError, check_limit, invalid
from lookalike_services.runtime.peers import Peers
from lookalike_services.runtime.service import Service
from lookalike_services.runtime.settings import Settings


class Extractor(Service):
    def __init__(self, settings: Settings, folder: Path, peers: Peers) -> None:
        super().__init__(settings, folder, peers)
        # Queries have threads of their own, so that they never wait in line behind an ingest.
        self._for_ingest = ThreadPoolExecutor(settings.threads, "ingest")
        self._for_queries = ThreadPoolExecutor(settings.threads, "query")

    async def DescribePictures(self, request: pb.DescribePicturesRequest) -> pb.DescribePicturesResponse:
        check_limit(len(request.pictures), limits.PICTURES_PER_REQUEST, "pictures in one request")
        pool = self._for_queries if request.for_query else self._for_ingest
        loop = asyncio.get_running_loop()
        work = [
            loop.run_in_executor(pool, _describe, picture, request.for_query) for picture in request.pictures
        ]
        return pb.DescribePicturesResponse(
            layout=DESCRIPTORS.fingerprint, descriptions=await asyncio.gather(*work)
        )

    def close(self) -> None:
        for pool in (self._for_ingest, self._for_queries):
            pool.shutdown(cancel_futures=True)


def _describe(file: pb.Picture, for_query: bool) -> pb.Description:
    content = file.content
    try:
        check_limit(len(content), limits.PICTURE_BYTES, "bytes in the picture")
        picture = decode(content)
    except ServiceError as error:
        return pb.Description(failure=error.failure())
    except UnreadableImage as error:
        return pb.Description(
            failure=invalid(f"The file cannot be read: {error}.", "UNREADABLE_IMAGE").failure()
        )
    return pb.Description(
        features=describe(picture.pixels).tobytes(),
        thumbnail=b"" if for_query else thumbnail(picture.pixels),
        facts=metadata.pack({"width": picture.width, "height": picture.height, "bytes": len(content)}),
    )
