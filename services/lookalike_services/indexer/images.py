"""The images of one collection, within one transaction. Every change also writes its feed entry."""

import posixpath
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Self

from lookalike.v1 import common_pb2, extractor_pb2, indexer_pb2, storage_pb2
from lookalike_services.core.identity import key_of
from lookalike_services.indexer import catalogue, epochs, tables
from lookalike_services.indexer.validation import check_metadata
from lookalike_services.runtime.errors import unknown_image
from lookalike_services.runtime.store import Transaction, number_key

StoredImage = storage_pb2.StoredImage
Description = extractor_pb2.Description


class Images:
    def __init__(self, transaction: Transaction, name: str) -> None:
        self.transaction = transaction
        self.collection = catalogue.load(transaction, name)
        self.prefix = self.collection.prefix
        self.layout = catalogue.layout_of(self.collection).fingerprint

    @classmethod
    @contextmanager
    def changing(cls, transaction: Transaction, name: str) -> Iterator[Self]:
        images = cls(transaction, name)
        revision = images.collection.revision
        yield images
        if images.collection.revision != revision:
            catalogue.save(transaction, images.collection)

    def by_key(self, key: bytes) -> StoredImage | None:
        return self.transaction.load(tables.IMAGES, self.prefix + key, StoredImage)

    def get(self, id: str) -> StoredImage | None:
        return self.by_key(key_of(id))

    def public(self, stored: StoredImage, with_thumbnail: bool) -> common_pb2.Image:
        if with_thumbnail:
            stored.image.thumbnail = self.transaction.require(tables.THUMBNAILS, self._content_key_of(stored))
        return stored.image

    def features(self, stored: StoredImage) -> bytes:
        return self.transaction.require(tables.FEATURES, self._content_key_of(stored))

    def knows(self, content_hash: bytes) -> bool:
        return len(content_hash) == 32 and self._content(self._content_key(content_hash)) is not None

    def description(self, content_hash: bytes) -> Description | None:
        """What the extractor said of this picture, if the collection holds it under any id."""
        key = self._content_key(content_hash)
        content = self._content(key)
        if content is None:
            return None
        require = self.transaction.require
        return Description(
            features=require(tables.FEATURES, key),
            thumbnail=require(tables.THUMBNAILS, key),
            facts=content.facts,
        )

    def put(self, new: indexer_pb2.NewImage, description: Description) -> indexer_pb2.Outcome:
        """Adds or replaces the image, which names its picture by `content_hash`."""
        old = self.get(new.id)
        image = common_pb2.Image(
            id=new.id,
            content_hash=new.content_hash,
            source=new.source,
            version=new.version,
            location=new.location,
        )
        given = old.given if old and not new.HasField("metadata") else new.metadata
        stored = StoredImage(image=image, given=given, layout=self.layout)
        self._write(stored, old, description)
        if old is None:
            return indexer_pb2.OUTCOME_ADDED
        # A file that was only touched has a new version, and is the same to its owner.
        same = (old.layout, old.image.content_hash, old.given) == (
            self.layout,
            new.content_hash,
            stored.given,
        )
        return indexer_pb2.OUTCOME_UNCHANGED if same else indexer_pb2.OUTCOME_REPLACED

    def annotate(self, update: indexer_pb2.UpdateMetadataRequest.Update) -> None:
        old = self.get(update.id)
        if old is None:
            raise unknown_image(update.id, self.collection.name)
        kept = {name: value for name, value in old.given.fields.items() if name not in update.remove}
        given = common_pb2.Metadata(fields=kept | dict(update.set.fields))
        check_metadata(given)
        self._rewrite(old, old.image, given)

    def bequeath(self, id: str, heir_id: str) -> None:
        old, heir = self.get(id), self.get(heir_id)
        if old and heir and not heir.given.fields:
            self._rewrite(heir, heir.image, old.given)

    def relocate(self, old: StoredImage, source: str, location: str) -> None:
        image = copy(old.image)
        image.source, image.location = source, location
        self._rewrite(old, image, old.given)

    def delete(self, id: str) -> bool:
        key = key_of(id)
        old = self.by_key(key)
        if old is None:
            return False
        self._release(old)
        self.transaction.delete(tables.IMAGES, self.prefix + key)
        revision = self._record_change(key)
        self.transaction.put(
            tables.DELETIONS, self.prefix + number_key(revision), number_key(int(time.time()))
        )
        return True

    def _rewrite(self, old: StoredImage, image: common_pb2.Image, given: common_pb2.Metadata) -> None:
        """Changes an image's record and keeps its picture."""
        content = storage_pb2.StoredContent.FromString(
            self.transaction.require(tables.CONTENTS, self._content_key_of(old))
        )
        self._write(
            StoredImage(image=image, given=given, layout=old.layout), old, Description(facts=content.facts)
        )

    def _write(self, stored: StoredImage, old: StoredImage | None, description: Description) -> None:
        """Fills in the image's metadata and stores it, unless it is the same as the old one."""
        image = stored.image
        fields = dict(description.facts.fields)
        if image.source:
            fields["folder"] = common_pb2.Value(text=posixpath.dirname(image.id))
        image.ClearField("metadata")
        image.MergeFrom(common_pb2.Image(metadata=fields | dict(stored.given.fields)))
        if old and (old.image, old.given, old.layout) == (image, stored.given, stored.layout):
            return
        self._hold_content(stored, description)
        if old:
            self._release(old)
        key = key_of(image.id)
        stored.revision = self._record_change(key)
        self.transaction.put(tables.IMAGES, self.prefix + key, stored)
        self.collection.image_counts[stored.layout] += 1

    def _record_change(self, key: bytes) -> int:
        epochs.enter(self.collection)
        self.collection.revision += 1
        self.transaction.put(tables.FEED, self.prefix + number_key(self.collection.revision), key)
        return self.collection.revision

    def _hold_content(self, stored: StoredImage, description: Description) -> None:
        key = self._content_key_of(stored)
        content = self._content(key)
        if content is None:
            content = storage_pb2.StoredContent(facts=description.facts)
            self.transaction.put(tables.FEATURES, key, description.features)
            self.transaction.put(tables.THUMBNAILS, key, description.thumbnail)
        content.references += 1
        self.transaction.put(tables.CONTENTS, key, content)

    def _release(self, old: StoredImage) -> None:
        """Drops what an image held: its feed entry, its count, and its picture if no other has that."""
        self.transaction.delete(tables.FEED, self.prefix + number_key(old.revision))
        self.collection.image_counts[old.layout] -= 1
        key = self._content_key_of(old)
        content = storage_pb2.StoredContent.FromString(self.transaction.require(tables.CONTENTS, key))
        content.references -= 1
        if content.references:
            self.transaction.put(tables.CONTENTS, key, content)
        else:
            for table in (tables.CONTENTS, tables.FEATURES, tables.THUMBNAILS):
                self.transaction.delete(table, key)

    def _content(self, key: bytes) -> storage_pb2.StoredContent | None:
        return self.transaction.load(tables.CONTENTS, key, storage_pb2.StoredContent)

    def _content_key(self, content_hash: bytes) -> bytes:
        return self.prefix + self.layout.encode() + content_hash

    def _content_key_of(self, stored: StoredImage) -> bytes:
        return self.prefix + stored.layout.encode() + stored.image.content_hash
