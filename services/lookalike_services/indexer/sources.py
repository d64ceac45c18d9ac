"""The places that a collection's images come from: keeping their ids apart, and following a move."""

from itertools import count
from pathlib import PurePosixPath

from lookalike import limits
from lookalike.v1 import common_pb2, indexer_pb2
from lookalike_services.indexer import catalogue, tables
from lookalike_services.indexer.images import Images, StoredImage
from lookalike_services.runtime.errors import check_limit, invalid, not_found, quoted, unmet
from lookalike_services.runtime.store import Transaction


def claim(transaction: Transaction, request: indexer_pb2.ClaimSourceRequest) -> common_pb2.Source:
    name = request.source
    if not name:
        raise invalid("The source has no name. Give one, such as the folder's absolute path.")
    check_limit(len(name.encode()), limits.ID_BYTES, "bytes in the source's name")
    images = Images(transaction, request.collection)
    sources = images.collection.sources
    if request.moved_from not in ("", name):
        _move(images, request.moved_from, name)
    source = next((source for source in sources if source.name == name), None)
    source = source or sources.add(name=name, id_prefix=_prefix(name, {each.id_prefix for each in sources}))
    catalogue.save(transaction, images.collection)
    return source


def _prefix(name: str, taken: set[str]) -> str:
    # No relative path holds two slashes in a row, so a prefixed id never meets another source's.
    label = PurePosixPath(name).name or "root"
    prefixes = (f"{label}//" if number == 1 else f"{label}-{number}//" for number in count(1))
    return next(prefix for prefix in prefixes if prefix not in taken) if taken else ""


def _move(images: Images, old: str, new: str) -> None:
    """Renames the source `old` and those inside it. Their images keep their ids."""
    sources = images.collection.sources
    names = {source.name for source in sources}
    moving = {name for name in names if _within(name, old)}
    if new in names and (not moving or _within(new, old)):
        return  # a repeat
    if not moving:
        message = f"{quoted(old)} is not one of the collection's folders. `lookalike collections` lists them."
        raise not_found("SOURCE_NOT_FOUND", message)
    renamed = {name: new + name.removeprefix(old) for name in moving}
    if taken := (names - moving).intersection(renamed.values()):
        raise unmet(
            "SOURCE_EXISTS",
            f"{quoted(min(taken))} is already indexed as a folder of its own. To drop the images of the old "
            f"place, index {quoted(old)} with --prune --force.",
        )
    for source in sources:
        source.name = renamed.get(source.name, source.name)
    everything = images.transaction.scan(tables.IMAGES, images.prefix)
    for key in [key for key, packed in everything if StoredImage.FromString(packed).image.source in moving]:
        stored = images.by_key(key)
        assert stored
        location = stored.image.location
        location = new + location.removeprefix(old) if _within(location, old) else location
        images.relocate(stored, renamed[stored.image.source], location)


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith((f"{folder}/", f"{folder}\\"))
