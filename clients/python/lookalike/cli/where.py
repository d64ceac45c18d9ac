"""`--where`, from its text to a filter."""

import json
import re
from typing import Any

import typer

from lookalike.filters import Filter

_CONDITION = re.compile(r"\s*([^<>=!]*[^<>=!\s])\s*(<=|>=|!=|==|=|<|>)\s*(.*?)\s*", re.DOTALL)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")


def read_filter(conditions: list[str] | None) -> Filter | None:
    return {"and": [_read(condition) for condition in conditions]} if conditions else None


def _read(text: str) -> Any:
    if text.lstrip().startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise typer.BadParameter(f"{text!r} is not JSON: {error}.", param_hint="--where") from None
    match = _CONDITION.fullmatch(text)
    if match is None:
        raise typer.BadParameter(
            f"write {text!r} like year>=2020 or tag=oak, or as JSON.", param_hint="--where"
        )
    field, operator, value = match.groups()
    if operator in ("<", "<=", ">", ">="):
        return {field: {operator: _meanings(value)[0]}}
    equal = {field: {"under": value} if field == "folder" else _meanings(value)}
    return {"not": equal} if operator == "!=" else equal


def _meanings(value: str) -> list[Any]:
    """A shell has only text, so 123 may be a number or a product code. The typed meaning comes first."""
    return [json.loads(value), value] if value in ("true", "false") or _NUMBER.fullmatch(value) else [value]
