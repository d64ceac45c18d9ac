"""Pictures on their way to the indexer: reading them, and packing them into requests."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from lookalike import limits
from lookalike.arguments import expanded
from lookalike.errors import InvalidInputError, LookalikeError, UnreadableImageError, checking
from lookalike.metadata import Fields, pack
from lookalike.names import to_text
from lookalike.v1 import indexer_pb2

PictureFile = str | os.PathLike[str] | bytes | bytearray | memoryview
"""A picture's file, as its path or its bytes."""

# Small enough that several are in flight at once, and that an interrupted run loses little.
BATCH_IMAGES = 32
BATCH_BYTES = 16 << 20


@dataclass(frozen=True)
class NewImage:
    """One image for `Collection.add_many`."""

    image: PictureFile
    id: str | None = None
    """By default the file's absolute path, or for bytes their SHA-256."""
    metadata: Fields | None = None
    """Replaces the image's earlier fields. With None they are kept."""
    version: str = ""
    """A tag for this state of the file, such as an ETag."""
    location: str | None = None
    """Where the original is kept. By default the file's absolute path."""
    source: str = ""

    def identify(self) -> str:
        if self.id is not None:
            return self.id
        if isinstance(self.image, str | os.PathLike):
            return self._path()
        return hashlib.sha256(self.image).hexdigest()

    def read(self) -> indexer_pb2.NewImage:
        with checking("this image"):
            message = indexer_pb2.NewImage(
                id=self.identify(),
                metadata=None if self.metadata is None else pack(self.metadata),
                version=self.version,
                location=self._path() if self.location is None else self.location,
                source=self.source,
            )
            if message.ByteSize() > limits.MESSAGE_BYTES // limits.PICTURES_PER_REQUEST:
                raise ValueError("its id, metadata or location is far over the limit")
            message.content = read_picture(self.image)
        return message

    def _path(self) -> str:
        if isinstance(self.image, str | os.PathLike):
            return to_text(str(expanded(self.image).absolute()))
        return ""


def read_picture(file: PictureFile) -> bytes:
    if isinstance(file, bytes | bytearray | memoryview):
        _check_size(len(file), "The picture")
        return bytes(file)
    path = expanded(file)
    name = to_text(str(path))
    try:
        with path.open("rb") as stream:
            before = os.fstat(stream.fileno())
            _check_size(before.st_size, name)
            is_file = stat.S_ISREG(before.st_mode)
            content = stream.read(-1 if is_file else limits.PICTURE_BYTES + 1)  # a pipe may never end
            after = os.fstat(stream.fileno())
    except OSError as error:
        raise UnreadableImageError(f"Cannot read {name}: {error.strerror}.", "UNREADABLE_IMAGE") from error
    if is_file and (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        message = f"{name} changed while it was read. Try again once it is written."
        raise UnreadableImageError(message, "UNREADABLE_IMAGE")
    _check_size(len(content), name)
    return content


def _check_size(size: int, name: str) -> None:
    if size > limits.PICTURE_BYTES:
        message = f"{name} has {size:,} bytes; the limit is {limits.PICTURE_BYTES:,}. Save a smaller copy."
        raise InvalidInputError(message, "LIMIT_EXCEEDED")


def batches(
    images: Iterable[NewImage], on_failure: Callable[[NewImage, LookalikeError], None]
) -> Iterator[tuple[list[NewImage], list[indexer_pb2.NewImage]]]:
    """Reads the files one batch at a time, each into a message. A file that cannot be read fails alone."""
    batch: list[NewImage] = []
    messages: list[indexer_pb2.NewImage] = []
    size = 0
    for image in images:
        try:
            messages.append(image.read())
        except LookalikeError as error:
            on_failure(image, error)
            continue
        batch.append(image)
        size += messages[-1].ByteSize()
        if len(batch) == BATCH_IMAGES or size >= BATCH_BYTES:
            yield batch, messages
            batch, messages, size = [], [], 0
    if batch:
        yield batch, messages
