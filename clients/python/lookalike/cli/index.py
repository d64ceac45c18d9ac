"""`lookalike index`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lookalike import Collection, Report, folders
from lookalike.cli import options
from lookalike.cli.terminal import print_json, progress_bar, remark, say

EXAMPLES = options.examples("index ~/Pictures", "index scans/tiles -c tiles --model none")


def index(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Its subfolders are indexed too.")],
    name: options.CollectionName = options.DEFAULT_COLLECTION,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Add a folder's pictures to a collection.

    Only new and changed files are read, so run it again to catch up or after an interruption.
    """
    folder = folders.locate(folder)  # first, so that a wrong path makes no collection
    collection = options.open_client(context).create_collection(name, model=model, exist_ok=True)
    report = add_folder(collection, folder)
    if as_json:
        print_json({"collection": name, **asdict(report)})
    else:
        say(f"{name}: {report.added:,} added, {report.unchanged:,} unchanged, {len(report.failed):,} failed.")
    raise typer.Exit(1 if report.failed else 0)


def add_folder(collection: Collection, folder: Path) -> Report:
    """`Collection.add_folder`, with a progress bar and a line for each file that failed."""
    with progress_bar("Indexing") as show:
        report = collection.add_folder(folder, progress=lambda report, total: show(report.done, total))
    for failure in report.failed:
        remark(f"Skipped {failure.id}: {failure.reason}")
    if not report.done:
        remark(f"There are no pictures ({', '.join(sorted(folders.SUFFIXES))}) in {folder}.")
    return report
