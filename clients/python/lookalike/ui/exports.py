"""Ticked images as files."""

import csv
import io
import unicodedata

from pydantic_core import to_json

from lookalike import Image

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def as_csv(images: list[Image]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(("id", "path"))
    writer.writerows((_as_text(image.id), _as_text(image.location)) for image in images)
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel reads UTF-8 only after its mark


def as_json(images: list[Image]) -> bytes:
    entries = [{"id": image.id, "path": image.location, "metadata": image.metadata} for image in images]
    return to_json(entries, indent=2, inf_nan_mode="strings")


def _as_text(cell: str) -> str:
    """Spreadsheets run a cell that looks like a formula, even after spaces or in full-width characters."""
    return f"'{cell}" if unicodedata.normalize("NFKC", cell).lstrip().startswith(_STARTS_A_FORMULA) else cell
