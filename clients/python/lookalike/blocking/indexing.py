# Generated from ../aio/indexing.py by `make generate`.
"""Brings a collection up to date with a folder: scan it, add what changed, prune what is gone."""

import os
from pathlib import Path

from lookalike import errors, folders
from lookalike.arguments import per_request
from lookalike.names import to_text
from lookalike.pruning import Pruning
from lookalike.results import Failure
from lookalike.sources import Sources
from lookalike.v1 import common_pb2
from lookalike.v1 import indexer_pb2 as pb

from . import models
from .ingest import Ingest
from .primitives import off_loop
from .transport import request_id

Folder = str | os.PathLike[str]


def index_folder(
    ingest: Ingest,
    folder: Folder,
    prune: bool,
    force: bool,
    moved_from: Folder | None,
    change_model: str | None,
) -> None:
    if force and not prune:
        raise errors.InvalidInputError("`force` is for pruning. Add prune=True.", "INVALID_ARGUMENT")
    path = off_loop(folders.absolute, folder)
    if moved_from is not None:
        off_loop(folders.locate, path)
        _claim(ingest, path, to_text(str(off_loop(folders.absolute, moved_from))))
    known = _sources(ingest)
    library = Sources(known).library_of(path)
    if not (force and library):  # a folder that is gone for good can still be pruned
        off_loop(folders.locate, path)
    if change_model is not None:  # only now, so that a wrong path begins no change
        models.begin_change(ingest.transport, ingest.collection, change_model)
    scan = off_loop(folders.Scan, path, library or path)
    if not off_loop(Sources(known).cover, scan.versions):
        known.append(_claim(ingest, path))
    _add(ingest, scan, Sources(known))
    if prune:
        _prune(ingest, Pruning(path, scan, {source.name for source in known}), force)


def _sources(ingest: Ingest) -> list[common_pb2.Source]:
    request = pb.GetCollectionRequest(collection=ingest.collection)
    return list((ingest.transport.call(request, pb.GetCollectionResponse)).collection.sources)


def _claim(ingest: Ingest, folder: Path, moved_from: str = "") -> common_pb2.Source:
    name = to_text(str(folder))
    request = pb.ClaimSourceRequest(collection=ingest.collection, source=name, moved_from=moved_from)
    return (ingest.transport.call(request, pb.ClaimSourceResponse)).source


def _add(ingest: Ingest, scan: folders.Scan, sources: Sources) -> None:
    images = map(sources.image, scan.versions, scan.versions.values())
    found = off_loop(lambda: {image.identify(): image for image in images})
    needed = ingest.needed({id: image.version for id, image in found.items()})
    # Missing ones first: a renamed picture must be claimed before its old id is given another.
    wanted = [found[id] for id in (*needed.missing, *needed.stale)]
    report = ingest.report
    report.skipped, report.unchanged = scan.skipped, len(found) - len(wanted)
    for path, cause in scan.unreadable.items():
        report.failed.append(
            Failure(sources.image(path, "").identify(), f"Cannot read {to_text(path)}: {cause}.")
        )
    ingest.many(wanted, total=report.done + len(wanted))


def _prune(ingest: Ingest, pruning: Pruning, force: bool) -> None:
    listing = pb.ListImagesRequest(collection=ingest.collection)
    for page in ingest.transport.pages(listing, pb.ListImagesResponse):
        for image in page.images:
            pruning.consider(image)
    if not force:
        pruning.check()
    for removals in per_request(pruning.removals()):
        heirs = dict(removals)
        request = pb.DeleteImagesRequest(
            request_id=request_id(),
            collection=ingest.collection,
            ids=heirs.keys(),
            heirs={id: heir for id, heir in heirs.items() if heir},
        )
        ingest.report.removed += (ingest.transport.call(request, pb.DeleteImagesResponse)).deleted_count
