"""Decides which images of a folder to remove, and when not to believe that so many files are gone."""

import os
from collections import Counter
from pathlib import Path

from lookalike.errors import PreconditionError
from lookalike.folders import Scan
from lookalike.names import from_text, to_text
from lookalike.v1 import common_pb2


class Pruning:
    """Is shown every image of the collection, once the scan's pictures have been added."""

    def __init__(self, folder: Path, scan: Scan, sources: set[str]) -> None:
        self._inside = to_text(str(folder)).rstrip(os.sep) + os.sep
        self._scan = scan
        self._sources = sources
        self._held: Counter[str] = Counter()
        self._gone: list[tuple[str, str, bytes]] = []
        self._remaining: dict[bytes, str] = {}

    def consider(self, image: common_pb2.Image) -> None:
        if image.source in self._sources and image.location.startswith(self._inside):
            self._held[image.source] += 1
            if self._scan.is_gone(from_text(image.location)):
                self._gone.append((image.id, image.source, image.content_hash))
            else:
                self._remaining.setdefault(image.content_hash, image.id)

    def check(self) -> None:
        """Refuses what looks like a lost mount. A picture that only moved is not missing."""
        missing = Counter(source for _, source, content in self._gone if content not in self._remaining)
        for source, count in missing.items():
            if 2 * count > self._held[source]:
                place = max(source, self._inside, key=len)
                raise PreconditionError(
                    f"Nothing was pruned: {place} lacks {count:,} of its {self._held[source]:,} pictures. "
                    "Check that its disk is mounted. If they are gone for good, add --force (force=True).",
                    "PRUNE_REFUSED",
                )

    def removals(self) -> list[tuple[str, str | None]]:
        """Each id to remove, with the id that its picture lives on under, if any."""
        return [(id, self._remaining.get(content)) for id, _, content in self._gone]
