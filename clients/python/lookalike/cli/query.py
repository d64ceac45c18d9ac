"""The options that `search` and `refine` share, and the query that they make."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from lookalike.cli.completion import query_words
from lookalike.cli.where import read_filter
from lookalike.names import to_text
from lookalike.queries import Method, Query

Words = Annotated[
    list[str] | None,
    typer.Argument(metavar="WORDS", autocompletion=query_words, help="Such as: fine and not directional."),
]
Images = Annotated[
    list[Path] | None, typer.Option("--image", metavar="FILE", help="An example picture. May be repeated.")
]
Likes = Annotated[
    list[str] | None, typer.Option("--like", metavar="ID", help="An indexed example. May be repeated.")
]
Text = Annotated[str | None, typer.Option("--text", metavar="PHRASE", help="One phrase, never parsed.")]
Region = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option("--region", metavar="L T R B", help="The part of --image to search by, as fractions."),
]
Where = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="TEST", help="Such as year>=2020 or folder=Trips. All must hold."),
]
GroupBy = Annotated[
    str | None, typer.Option("--group-by", metavar="FIELD", help="Show one image for each value of a field.")
]
Excluded = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="ID", help="Leave an image out. May be repeated.")
]
Limit = Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, help="How many results to show.")]
Ranking = Annotated[Method, typer.Option("--method", help="The best ranking, or that of the papers.")]
MinScore = Annotated[
    float | None, typer.Option("--min-score", metavar="X", min=0, max=1, help="Leave out lower scores.")
]

_SUBJECTS = ("words", "text", "images", "likes")
_CONDITIONS = ("region", "where", "group_by", "excluded", "min_score")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_EXCLUDED_WORD = re.compile(r'-(?:[^\W\d_]{2}|[^\x00-\x7f]|["(])')


class WordsCommand(TyperCommand):
    """Takes `-horses` for a word to leave out, and not for the short options -h, -o and so on."""

    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        values = {
            name: 0 if getattr(each, "is_flag", True) else each.nargs
            for each in self.params
            for name in each.opts
        }
        marked, owed = [], 0
        for arg in args:
            marked.append(f" {arg}" if not owed and _EXCLUDED_WORD.match(arg) else arg)
            owed = owed - 1 if owed else values.get(arg, 0)
        return super().parse_args(context, marked)


def read(context: typer.Context, may_be_empty: bool = False) -> Query:
    given = context.params
    if not may_be_empty and not any(given[name] for name in _SUBJECTS):
        context.fail("Say what to look for: words, --text PHRASE, --image FILE or --like ID.")
    return Query(
        " ".join(given["words"] or ()),
        text=given["text"],
        image=given["images"],
        region=given["region"] or None,
        like=as_stored(given["likes"]),
        filter=read_filter(as_stored(given["where"])),
        group_by=given["group_by"],
        exclude=as_stored(given["excluded"]),
        limit=given["limit"],
        method=given["method"],
        min_score=given["min_score"],
    )


def is_given(context: typer.Context) -> bool:
    return any(context.params[name] for name in _SUBJECTS + _CONDITIONS)


def as_stored(typed: Iterable[str] | None) -> list[str]:
    """A file name typed with its raw bytes finds its id, and a copied id stays as it is."""
    return [to_text(name) if _RAW_BYTE.search(name) else name for name in typed or ()]
