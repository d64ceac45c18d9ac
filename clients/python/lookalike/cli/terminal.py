"""Printing. Results go to standard output and remarks to standard error; no text can steer the terminal."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import typer

from lookalike.names import from_text


def inert(text: str) -> str:
    """Spells out line breaks, escape sequences and other control characters, as `\\n` and `\\x1b`."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown_path(location: str) -> str:
    """A path that cannot be printed is quoted as `$'…'`, which a shell turns back into its bytes."""
    path = from_text(location)
    if path.isprintable():
        return path
    spelled = (
        char
        if char.isprintable() and char not in "'\\"
        else "".join(map("\\{:03o}".format, os.fsencode(char)))
        for char in path
    )
    return f"$'{''.join(spelled)}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def say(line: str = "", *, err: bool = False, bold: bool = False, colour: str | None = None) -> None:
    encoding = (sys.stderr if err else sys.stdout).encoding
    line = inert(line).encode(encoding, "backslashreplace").decode(encoding)
    if (bold or colour) and not os.environ.get("NO_COLOR"):
        line = typer.style(line, fg=colour, bold=bold)
    typer.echo(line, err=err)  # drops the style in a pipe


def remark(line: str) -> None:
    say(line, err=True)


def complain(message: str) -> None:
    for line in f"Error: {message}".split("\n"):  # a query's error points at its place from the next line
        say(line, err=True, colour="red")


def print_json(value: object) -> None:
    typer.echo(json.dumps(value))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], align: str) -> None:
    """`align` has a `<` or `>` for each column."""
    cells = [[inert(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = (f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True))
        say("  ".join(padded).rstrip(), bold=number == 0)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes the count done and the total. Shows nothing in a pipe."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, ProgressColumn, Task
    from rich.text import Text

    class RateColumn(ProgressColumn):
        def render(self, task: Task) -> Text:
            return Text(f"{task.speed:,.1f}/s" if task.speed else "", style="progress.data.speed")

    *columns, time_left = Progress.get_default_columns()
    columns += [MofNCompleteColumn(), RateColumn(), time_left]
    hidden = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
