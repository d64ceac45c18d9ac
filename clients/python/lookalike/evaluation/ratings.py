"""Reads a CSV file of texture ratings, as people and spreadsheets write it."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lookalike import InvalidInputError

FEATURES = ("coarseness", "contrast", "directionality")
COLUMNS = ("image", *FEATURES)
LOWEST, HIGHEST = 1, 5

Ratings = Mapping[str, Mapping[str, float]]
"""For each image id, its rating on each feature."""


@dataclass(frozen=True)
class Row:
    place: str
    """The file and line, for messages."""
    image: str
    values: dict[str, float]


def read_rows(path: Path) -> list[Row]:
    try:
        rows = list(_parse(path.read_text(encoding="utf-8-sig"), path))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error
    except (UnicodeError, csv.Error) as error:
        raise InvalidInputError(f"Cannot read {path} ({error}). Save it as CSV in UTF-8.") from error
    if not rows:
        raise InvalidInputError(f"{path} has no ratings below its header. Add a row for each picture.")
    return rows


def match_rows(rows: Iterable[Row], ids: Iterable[str]) -> Ratings:
    """Finds each row's image. A row may leave out the file's extension, and differ in case."""
    known = set(ids)
    loosely = defaultdict(set)
    for id in known:
        for name in (id, id.removesuffix(PurePosixPath(id).suffix)):
            loosely[_fold(name)].add(id)
    ratings = {}
    for row in rows:
        matches = [row.image] if row.image in known else sorted(loosely[_fold(row.image)])
        if not matches:
            problem = "is not a readable picture in the folder. Correct the name or remove the row"
        elif len(matches) > 1:
            problem = f"could be {' or '.join(matches)}. Give the file's full name"
        elif matches[0] in ratings:
            problem = "is rated twice. Keep one row"
        else:
            ratings[matches[0]] = row.values
            continue
        raise InvalidInputError(f"{row.place}: {row.image!r} {problem}.")
    return ratings


def _fold(name: str) -> str:
    """macOS and Windows spell accents differently, and spreadsheets slip in no-break spaces."""
    return unicodedata.normalize("NFKC", name).casefold()


def _parse(text: str, path: Path) -> Iterator[Row]:
    """The header tells the delimiter, and whatever stands above it is a title."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        names = ([cell.strip().casefold() for cell in cells] for cells in reader)
        if header := next((cells for cells in names if set(cells) >= set(COLUMNS)), None):
            break
    else:
        raise InvalidInputError(f"{path} has no header row with the columns {', '.join(COLUMNS)}. Add one.")
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise InvalidInputError(f"{path} has two columns named {twice[0]}. Keep one.")
    for cells in reader:
        place = f"{path}, line {reader.line_num}"
        cells = [cell.strip() for cell in cells]
        if any(cells[len(header) :]):
            raise InvalidInputError(f"{place}: more cells than columns. Quote cells that hold {delimiter!r}.")
        if any(cells) and [cell.casefold() for cell in cells] != header:
            row = defaultdict(str, zip(header, cells, strict=False))
            yield Row(place, row["image"], {name: _rating(row[name], name, place) for name in FEATURES})


def _rating(cell: str, feature: str, place: str) -> float:
    with suppress(ValueError):
        value = float(cell.replace(",", "."))  # on this scale a comma can only be a decimal one
        if LOWEST <= value <= HIGHEST:
            return value
    raise InvalidInputError(f"{place}: {feature} is {cell!r}. Give a number from {LOWEST} to {HIGHEST}.")
