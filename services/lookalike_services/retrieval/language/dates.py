"""Dates in words, which a model cannot see in a picture."""

import re

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"(?:\b(?P<word>before|after|since|until) )?(?:\b(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}} )?"
    rf"(?<![\w$#.-])(?P<date>{_YEAR}(?:-\d\d){{0,2}})(?![\w-])"
)
_RECENT = re.compile(
    r"\b(?:yesterday|today|(?:last|this) (?:week(?:end)?|month|year|spring|summer|autumn|winter))\b"
)
_SIGNS = {"before": "<", "after": ">", "since": ">=", "until": "<="}


def date_note(phrase: str) -> str:
    """How to filter by the date that a phrase mentions, if it does."""
    if found := _DATE.search(phrase):
        date, sign = found["date"], _SIGNS.get(found["word"], "=")
        if found["month"] and len(date) == 4:
            date += f"-{_MONTHS.index(found['month']) + 1:02}"
    elif _RECENT.search(phrase):
        date, sign = "YYYY-MM-DD", ">="
    else:
        return ""
    test = f'"{date}"' if sign == "=" else f'{{"{sign}": "{date}"}}'
    return (
        "Words find what a picture shows, not when it was taken. For that, add "
        f'filter={{"taken": {test}}}, or --where "taken{sign}{date}".'
    )
