"""A table's cells: stored values as text, and text that a spreadsheet would run."""

import datetime
import json
import re
from collections.abc import Iterable
from typing import Any

TypedRow = tuple[int, list[Any]]
"""A row's line number and its values, which may be numbers, dates or None besides text."""

_FORMULA = r"'*(?:[\t\r]|\s*[-+=@])"
"""How a formula starts. Apostrophes that are there already count, so that reading can undo the escape."""
_SIGNED_NUMBER = r"[-+][0-9]+(?:[.,][0-9]+)?\Z"
NEEDS_ESCAPE = re.compile(f"(?!{_SIGNED_NUMBER}){_FORMULA}")
ESCAPED = re.compile(f"'(?={_FORMULA})")


def as_text(value: object) -> str:
    """A stored value as a person types it."""
    match value:
        case str():
            return value
        case _ if value is None or str(value) in ("nan", "<NA>", "NaT"):  # pandas' missing values
            return ""
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case list():
            return "|".join(map(as_text, value))
    return str(value)


def as_written(value: object) -> str:
    """A value for a cell that takes only text. A nested one is JSON, and half a character is escaped."""
    if isinstance(value, list | tuple | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = as_text(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def all_blank(values: Iterable[object]) -> bool:
    return all(map(is_blank, values))
