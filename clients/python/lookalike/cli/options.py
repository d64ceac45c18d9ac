"""What several commands take, and what they make of it."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from lookalike import Client, Collection, NotFoundError, PreconditionError
from lookalike.cli.where import read_filter
from lookalike.names import to_text
from lookalike.queries import Query

DEFAULT_COLLECTION = "images"
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".pdf")


class Method(StrEnum):
    adaptive = "adaptive"
    paper = "paper"
    paper_dr = "paper_dr"


def examples(*commands: str) -> str:
    """The end of a command's help. The backspace keeps its lines from being wrapped."""
    return "\b\nExamples:\n" + "\n".join(f"  lookalike {command}" for command in commands)


def require_server_extra(purpose: str) -> None:
    if not all(map(find_spec, ("PIL", "matplotlib", "skimage"))):
        raise PreconditionError(f"{purpose} needs the `server` extra. Install lookalike[server].")


def picture_to_write(path: Path | None) -> Path | None:
    """Refuses a picture that could not be written, before the work that it is to show."""
    if path is not None:
        require_server_extra(f"Drawing {path}")
        if path.suffix.lower() not in PICTURE_SUFFIXES:
            raise typer.BadParameter(f"{str(path)!r} must end in one of {', '.join(PICTURE_SUFFIXES)}.")
        if not path.parent.is_dir():
            raise typer.BadParameter(f"there is no folder {str(path.parent)!r}.")
    return path


CollectionName = Annotated[
    str,
    typer.Option("--collection", "-c", metavar="NAME", envvar="LOOKALIKE_COLLECTION", help="The collection."),
]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="A new collection's: siglip (the default) or none."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Words = Annotated[
    list[str] | None, typer.Argument(metavar="WORDS", help="Such as: fine and not directional.")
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
Sheet = Annotated[
    Path | None,
    typer.Option(
        "--sheet", metavar="FILE", dir_okay=False, callback=picture_to_write, help="Draw the results here."
    ),
]


def open_client(context: typer.Context) -> Client:
    """A client of the chosen server, closed when the command ends."""
    client: Client = context.with_resource(context.obj())
    return client


def open_collection(context: typer.Context, name: str) -> Collection:
    client = open_client(context)
    try:
        return client.collection(name)
    except NotFoundError as error:
        others = ", ".join(repr(info.name) for info in client.collections()[:20])
        remedy = f", or choose one with -c: {others}" if others else ""
        message = f"There is no collection {name!r}. Make it with `lookalike index FOLDER`{remedy}."
        raise NotFoundError(message, error.reason) from error


def make_query(context: typer.Context) -> Query:
    """The query in the options that `search` and `refine` share."""
    given = context.params
    if not has_query(context):
        context.fail("Say what to look for: words, --text PHRASE, --image FILE or --like ID.")
    return Query(
        " ".join(given["words"] or ()),
        text=given["text"],
        image=given["images"],
        region=given["region"] or None,
        like=_ids(given["likes"]),
        filter=read_filter(given["where"]),
        group_by=given["group_by"],
        exclude=_ids(given["excluded"]),
        limit=given["limit"],
        method=given["method"],
        min_score=given["min_score"],
    )


def has_query(context: typer.Context) -> bool:
    return any(context.params[name] for name in ("words", "text", "images", "likes"))


def _ids(typed: list[str] | None) -> list[str]:
    # A name typed with its raw bytes finds its id, and a copied id, which is printable, stays as it is.
    return [id if id.isprintable() else to_text(id) for id in typed or ()]
