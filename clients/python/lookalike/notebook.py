"""Hits as HTML, which is how Jupyter shows them."""

from base64 import b64encode
from collections.abc import Container
from html import escape
from itertools import zip_longest

from lookalike.errors import LookalikeError
from lookalike.results import Hit, Hits, explain

MAX_TILES = 60  # a notebook's file keeps every thumbnail that it shows

_GRID = "display:flex;flex-wrap:wrap;gap:12px"
_TILE = "margin:0;width:128px;font-size:12px;line-height:1.4;overflow-wrap:anywhere"
_PICTURE = "display:block;margin:0 0 4px;width:128px;height:128px;object-fit:contain;background:#8882"
_TICKED = ";outline:3px solid #15924b"


def render(hits: Hits, subtitle: str, ticked: Container[str] = ()) -> str:
    shown, notes = hits[:MAX_TILES], [note.message for note in hits.notes]
    if len(shown) < len(hits):
        notes.append(f"These are the first {len(shown)} of {len(hits):,} results.")
    thumbnails: list[bytes] = []
    if shown and hits._fetch_thumbnails:
        try:
            thumbnails = hits._fetch_thumbnails([hit.id for hit in shown])
        except LookalikeError as error:
            notes.append(f"No thumbnails: {error}")
    tiles = (
        _tile(number, hit, thumbnail, hit.id in ticked)
        for number, (hit, thumbnail) in enumerate(zip_longest(shown, thumbnails), 1)
    )
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'  # or dollar signs in an id would be typeset
        f"<p><b>{escape(hits.understood)}</b><br/>{escape(subtitle)}</p>"
        f'<div style="{_GRID}">{"".join(tiles)}</div>'
        f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
    )


def _tile(number: int, hit: Hit, thumbnail: bytes | None, is_ticked: bool) -> str:
    picture = ""
    if thumbnail:
        style = _PICTURE + (_TICKED if is_ticked else "")
        picture = (
            f'<img src="data:image/jpeg;base64,{b64encode(thumbnail).decode()}" alt="" style="{style}"/>'
        )
    caption = f"#{number} · {hit.score:.2f}{' ✓ ticked' if is_ticked else ''}<br/>{escape(hit.id)}"
    return (
        f'<figure title="{escape(explain(hit))}" style="{_TILE}">'
        f"{picture}<figcaption>{caption}</figcaption></figure>"
    )
