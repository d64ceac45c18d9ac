"""Finds the pictures in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from lookalike.errors import NotFoundError
from lookalike.names import to_text
from lookalike.uploads import NewImage
from lookalike.v1 import common_pb2

SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".tif", ".tiff", ".bmp"}


def locate(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder).expanduser().resolve()
    if not path.is_dir():
        raise NotFoundError(f"There is no folder {to_text(str(path))}. Check the path.", "FOLDER_NOT_FOUND")
    return path


def scan(folder: Path, source: common_pb2.Source) -> Iterator[NewImage]:
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in SUFFIXES and path.is_file():
            status = path.stat()
            id = source.id_prefix + to_text(path.relative_to(folder).as_posix())
            yield NewImage(path, id, version=f"{status.st_size}-{status.st_mtime_ns}", source=source.name)
