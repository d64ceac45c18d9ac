"""Gives files their ids. A file belongs to the nearest source above it, whichever folder is being indexed."""

# Paths stay strings, since making a Path costs more than the stat of its file.
# ruff: noqa: PTH120

import os
from collections.abc import Iterable
from pathlib import Path

from lookalike.folders import parents
from lookalike.names import from_text, to_text
from lookalike.uploads import NewImage
from lookalike.v1.common_pb2 import Source


class Sources:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._by_folder = {from_text(source.name): source for source in sources}
        self._owners: dict[str, tuple[str, str] | None] = {}

    def library_of(self, folder: Path) -> Path | None:
        """The outermost source that is this folder or holds it."""
        return next((path for path in (*folder.parents[::-1], folder) if str(path) in self._by_folder), None)

    def cover(self, paths: Iterable[str]) -> bool:
        return all(self._owner(os.path.dirname(path)) for path in paths)

    def image(self, path: str, version: str) -> NewImage:
        folder, name = os.path.split(path)
        source, id_start = self._owner(folder) or ("", "")
        return NewImage(path, id_start + to_text(name), version=version, source=source)

    def _owner(self, folder: str) -> tuple[str, str] | None:
        """The name of the folder's source, and how the ids of its files start."""
        if folder not in self._owners:
            self._owners[folder] = None
            for root in (folder, *parents(folder)):
                if source := self._by_folder.get(root):
                    steps = folder[len(root) :].lstrip(os.sep).replace(os.sep, "/")
                    self._owners[folder] = source.name, source.id_prefix + to_text(steps and f"{steps}/")
                    break
        return self._owners[folder]
