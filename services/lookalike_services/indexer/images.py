"""The images of one collection, within one transaction. Every change also writes its feed entry."""

import posixpath
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple, Self

from lookalike.metadata import FACTS
from lookalike.v1 import common_pb2, indexer_pb2, storage_pb2
from lookalike_services.core.identity import key_of
from lookalike_services.core.layout import Features
from lookalike_services.indexer import catalogue, epochs, tables
from lookalike_services.indexer.schema import Schema
from lookalike_services.indexer.validation import check_metadata
from lookalike_services.runtime.errors import unknown_image
from lookalike_services.runtime.store import Transaction, number_key

StoredImage = storage_pb2.StoredImage


class Content(NamedTuple):
    """All that is kept of one picture."""

    features: Features
    thumbnail: bytes
    facts: common_pb2.Metadata


class Images:
    def __init__(self, transaction: Transaction, name: str) -> None:
        self.transaction = transaction
        self.collection = catalogue.load(transaction, name)
        self.prefix = self.collection.prefix
        self.schema = Schema(self.collection)

    @classmethod
    @contextmanager
    def changing(cls, transaction: Transaction, name: str) -> Iterator[Self]:
        images = cls(transaction, name)
        before = copy(images.collection)
        yield images
        if images.collection != before:
            catalogue.save(transaction, images.collection)

    def by_key(self, key: bytes) -> StoredImage | None:
        return self.transaction.load(tables.IMAGES, self.prefix + key, StoredImage)

    def get(self, id: str) -> StoredImage | None:
        return self.by_key(key_of(id))

    def public(self, stored: StoredImage, with_thumbnail: bool) -> common_pb2.Image:
        if with_thumbnail:
            stored.image.thumbnail = self.transaction.require(tables.THUMBNAILS, self._content_key_of(stored))
        if replaced := [name for name in FACTS if name in stored.given.fields]:
            facts = self._facts_of(stored).fields
            for name in replaced:
                stored.image.replaced_facts[name].CopyFrom(facts.get(name, common_pb2.Value()))
        return stored.image

    def features(self, stored: StoredImage) -> Features:
        packed = self.transaction.require(tables.FEATURES, self._content_key_of(stored))
        return Features(self.schema.layout(stored.layout), packed)

    def is_outdated(self, stored: StoredImage) -> bool:
        return bool(self.schema.lacking(self.schema.layout(stored.layout)))

    def knows(self, content_hash: bytes) -> bool:
        """Whether the collection holds this picture under any id, with all its features."""
        return len(content_hash) == 32 and any(
            not self.schema.lacking(layout)
            and self._stored(self._content_key(name, content_hash)) is not None
            for name, layout in self.schema.in_use().items()
        )

    def content(self, content_hash: bytes, known: Content | None = None) -> Content | None:
        """The best that the collection has of this picture under any id, with what is `known` besides."""
        stored = (self._content_of(layout, content_hash) for layout in self.schema.in_use())
        found = [content for content in (known, *stored) if content]
        return (
            found[0]._replace(features=self.schema.merged(each.features for each in found)) if found else None
        )

    def put(self, new: indexer_pb2.NewImage, content: Content) -> indexer_pb2.Outcome:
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
        stored = StoredImage(image=image, given=given, layout=content.features.layout.fingerprint)
        self._write(stored, old, content.facts, content)
        if old is None:
            return indexer_pb2.OUTCOME_ADDED
        # A file that was only touched has a new version, and is the same to its owner.
        if (old.image.content_hash, old.given) != (new.content_hash, stored.given):
            return indexer_pb2.OUTCOME_REPLACED
        is_upgraded = self.is_outdated(old) and not self.is_outdated(stored)
        return indexer_pb2.OUTCOME_UPGRADED if is_upgraded else indexer_pb2.OUTCOME_UNCHANGED

    def redescribe(self, old: StoredImage, content: Content) -> None:
        """Changes an image's features and nothing else."""
        stored = StoredImage(image=old.image, given=old.given, layout=content.features.layout.fingerprint)
        self._write(stored, old, content.facts, content)

    def trim(self, stored: StoredImage) -> None:
        """Drops the blocks that are no longer kept. No search read them, so the feed does not hear of it."""
        content = self._content_of(stored.layout, stored.image.content_hash)
        assert content
        content = content._replace(features=self.schema.merged([content.features]))
        self._release_content(stored)
        stored.layout = content.features.layout.fingerprint
        self._hold_content(stored, content)
        self.transaction.put(tables.IMAGES, self.prefix + key_of(stored.image.id), stored)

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
        self._write(StoredImage(image=image, given=given, layout=old.layout), old, self._facts_of(old))

    def _facts_of(self, stored: StoredImage) -> common_pb2.Metadata:
        packed = self.transaction.require(tables.CONTENTS, self._content_key_of(stored))
        return storage_pb2.StoredContent.FromString(packed).facts

    def _write(
        self,
        stored: StoredImage,
        old: StoredImage | None,
        facts: common_pb2.Metadata,
        content: Content | None = None,
    ) -> None:
        """Fills in the image's metadata and stores it, unless it is the same as the old one."""
        image = stored.image
        fields = dict(facts.fields)
        if image.source:
            fields["folder"] = common_pb2.Value(text=posixpath.dirname(image.id))
        image.ClearField("metadata")
        image.MergeFrom(common_pb2.Image(metadata=fields | dict(stored.given.fields)))
        if old and (old.image, old.given, old.layout) == (image, stored.given, stored.layout):
            return
        self._hold_content(stored, content)
        if old:
            self._release(old)
        key = key_of(image.id)
        stored.revision = self._record_change(key)
        self.transaction.put(tables.IMAGES, self.prefix + key, stored)

    def _record_change(self, key: bytes) -> int:
        epochs.enter(self.collection)
        self.collection.revision += 1
        self.transaction.put(tables.FEED, self.prefix + number_key(self.collection.revision), key)
        return self.collection.revision

    def _hold_content(self, stored: StoredImage, content: Content | None) -> None:
        key = self._content_key_of(stored)
        held = self._stored(key)
        if held is None:
            assert content
            held = storage_pb2.StoredContent(facts=content.facts)
            self.collection.layouts[stored.layout] = content.features.layout.text
            self.transaction.put(tables.FEATURES, key, content.features.packed)
            self.transaction.put(tables.THUMBNAILS, key, content.thumbnail)
        held.references += 1
        self.collection.image_counts[stored.layout] += 1
        self.transaction.put(tables.CONTENTS, key, held)

    def _release(self, old: StoredImage) -> None:
        self.transaction.delete(tables.FEED, self.prefix + number_key(old.revision))
        self._release_content(old)

    def _release_content(self, old: StoredImage) -> None:
        """Drops an image's count, and its picture if no other has that."""
        self.collection.image_counts[old.layout] -= 1
        key = self._content_key_of(old)
        content = storage_pb2.StoredContent.FromString(self.transaction.require(tables.CONTENTS, key))
        content.references -= 1
        if content.references:
            self.transaction.put(tables.CONTENTS, key, content)
        else:
            for table in (tables.CONTENTS, tables.FEATURES, tables.THUMBNAILS):
                self.transaction.delete(table, key)

    def _content_of(self, layout: str, content_hash: bytes) -> Content | None:
        key, require = self._content_key(layout, content_hash), self.transaction.require
        if (stored := self._stored(key)) is None:
            return None
        features = Features(self.schema.layout(layout), require(tables.FEATURES, key))
        return Content(features, require(tables.THUMBNAILS, key), stored.facts)

    def _stored(self, key: bytes) -> storage_pb2.StoredContent | None:
        return self.transaction.load(tables.CONTENTS, key, storage_pb2.StoredContent)

    def _content_key(self, layout: str, content_hash: bytes) -> bytes:
        return self.prefix + layout.encode() + content_hash

    def _content_key_of(self, stored: StoredImage) -> bytes:
        return self._content_key(stored.layout, stored.image.content_hash)
