"""The demo's searches. Each is printed, and becomes a panel of the sheet. Needs the `server` extra."""

from collections.abc import Container, Iterator
from pathlib import Path

from lookalike import Client, Collection, Hits, InvalidInputError, sheets
from lookalike.cli import samples
from lookalike.cli.hits import print_hits
from lookalike.cli.index import add_folder
from lookalike.cli.terminal import say
from lookalike.evaluation.classes import classes_of

COLUMNS = 8
ROUNDS = 3
WORDS = ("fine or directional", "coarse and not low contrast")
TICKS_WITHOUT_CLASSES = 3


def of_samples(client: Client, scratch: Path) -> list[sheets.Panel]:
    """No sample has more than one relative, so feedback looks for details of one picture instead."""
    samples.write_samples(scratch / "pictures", scratch / "details")
    pictures = _index(client, "pictures", scratch / "pictures")
    details = _index(client, "details", scratch / "details")
    return [*_searches(pictures, samples.EXAMPLE), *_rounds(details, samples.DETAIL_EXAMPLE)]


def of_folder(client: Client, folder: Path) -> list[sheets.Panel]:
    pictures = _index(client, "pictures", folder)
    ids = pictures.ids()
    candidates = sorted(max(classes_of(ids).values(), key=len, default=ids))
    first, second = (candidates[len(candidates) * third // 3] for third in (1, 2))
    return [*_searches(pictures, first), *_rounds(pictures, second)]


def _index(client: Client, name: str, folder: Path) -> Collection:
    collection = client.create_collection(name, model="none")
    added = add_folder(collection, folder).added
    if not added:
        raise InvalidInputError(f"The demo needs a readable picture in {folder}. Choose another folder.")
    say(f"Indexed {added:,} {name}.")
    return collection


def _searches(collection: Collection, example: str) -> Iterator[sheets.Panel]:
    for words in WORDS:
        hits = collection.search(words, limit=COLUMNS)
        yield _present(collection, f"By words: {words}", f"Understood as {hits.understood}", hits)
    hits = collection.search(like=example, limit=COLUMNS - 1)
    yield _present(collection, "By example", f"The pictures most like {example}", hits, example)


def _rounds(collection: Collection, example: str) -> Iterator[sheets.Panel]:
    """A simulated user ticks the example's class, or where there is none, the top of each page."""
    classes = classes_of(collection.ids())
    name = example.partition("/")[0]
    session = collection.start_session(like=example, limit=COLUMNS - 1)
    while session.hits and session.round <= ROUNDS:
        page = [hit.id for hit in session.hits]
        if name in classes:
            ticked, rule = [id for id in page if id in classes[name]], f"the {collection.name} in {name}/"
        else:
            ticked, rule = page[:TICKS_WITHOUT_CLASSES], f"the first {TICKS_WITHOUT_CLASSES}"
        subtitle = f"A simulated user ticks {rule}: {len(ticked)} of {len(page)} new images"
        title = f"With feedback, page {session.round}"
        yield _present(collection, title, subtitle, session.hits, example, ticked)
        session.feedback(ticked)


def _present(
    collection: Collection,
    title: str,
    subtitle: str,
    hits: Hits,
    example: str | None = None,
    ticked: Container[str] = (),
) -> sheets.Panel:
    say()
    say(title, bold=True)
    say(subtitle)
    print_hits(hits, ticked)
    tiles = [sheets.example_tile(collection, example)] if example else []
    return sheets.Panel(title, subtitle, tiles + sheets.hit_tiles(collection, hits, ticked))
