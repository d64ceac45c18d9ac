"""A page of hits as a table, as JSON and as a contact sheet."""

from collections.abc import Container
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lookalike import Collection, Hit, Hits
from lookalike.cli.terminal import print_table, remark, say


def print_hits(hits: Hits, ticked: Container[str] = ()) -> None:
    if hits.stale:
        remark("The indexer is down, so recent changes may be missing.")
    if not hits:
        say("No images found.")
        return
    rows = [
        (
            f"{'* ' if hit.id in ticked else ''}{number}",
            f"{hit.score:.3f}",
            hit.id,
            _explain(hit),
            hit.location,
        )
        for number, hit in enumerate(hits, 1)
    ]
    why = "why" if any(hit.explanation for hit in hits) else ""
    print_table(
        ("#", "score", "image", why, "path" if any(hit.location for hit in hits) else ""), rows, ">><<<"
    )


def hits_as_json(hits: Hits) -> dict[str, Any]:
    return {"understood": hits.understood, "stale": hits.stale, "hits": [asdict(hit) for hit in hits]}


def draw_hits(path: Path, collection: Collection, hits: Hits, note: str, ticked: Container[str] = ()) -> None:
    from lookalike import sheets

    tiles = sheets.hit_tiles(collection, hits, ticked)
    if len(tiles) < len(hits):
        remark(f"The sheet shows the first {len(tiles)} of {len(hits)} results.")
    panel = sheets.Panel(hits.understood, f"{collection.name}: {note}", tiles)
    sheets.draw([panel], columns=5 if len(tiles) <= 30 else 10).save(path)


def _explain(hit: Hit) -> str:
    return ", ".join(f"{clause} {degree:.2f}" for clause, degree in hit.explanation.items())
