"""Lists in JSON: spaCy's and Prodigy's patterns, and records, which are read as a table's rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import orjson

from lexspan.errors import LexspanError
from lexspan.formats.tables.cells import as_text
from lexspan.terms.lists import published
from lexspan.terms.lists.columns import table_terms
from lexspan.terms.lists.request import Request
from lexspan.terms.term import Term

OPENING = re.compile(r'\A\s*(\[\s*)?\{\s*["\'}]|\A\s*\[\s*["\]]|\{.*"pattern"\s*:')
COMMENT = re.compile(r"\s*($|#|//|```)")
CASED_KEYS = {"orth", "text"}
LITERAL_KEYS = {"lower", *CASED_KEYS}
"""The attributes of a token pattern that stand for one word."""


def is_json(head: str) -> bool:
    return bool(OPENING.search(head[:2000]))


def json_terms(text: str, request: Request) -> list[Term]:
    """From one JSON value, or from one a line."""
    unit, entries = "line", _values(text, request)
    if len(entries) == 1 and not _is_record(whole := next(iter(entries.values()))):
        unit, entries = "entry", dict(enumerate(_entries(whole, request), 1))
    if all(isinstance(entry, dict) and "pattern" not in entry for entry in entries.values()):
        if any(key in entry for entry in entries.values() for key in ("entities", "spans", "tokens")):
            raise request.no_list("annotated documents", "Pass them as --annotations")
        return record_terms(list(entries.values()), request)
    return list(_pattern_terms(entries, unit, request))


def record_terms(records: Sequence[Mapping[Any, Any]], request: Request) -> list[Term]:
    """The objects of a JSON file, or the rows of a data frame or a dataset."""
    header = list(dict.fromkeys(chain.from_iterable(records)))
    rows = ([_cell(record.get(key)) for key in header] for record in records)
    return table_terms(enumerate(rows, 1), request, [str(key) for key in header])


def _cell(value: Any) -> str:
    """A list ends with a separator too, which shows that the commas in its only item part nothing."""
    return as_text(value) + "|" if isinstance(value, list) and "," in as_text(value) else as_text(value)


def _values(text: str, request: Request) -> dict[int, Any]:
    """The values of JSON or JSON Lines, by the line that each starts on."""
    with suppress(orjson.JSONDecodeError):
        return {1: orjson.loads(text)}
    lines = {at: line for at, line in enumerate(re.split(r"\r\n?|\n", text), 1) if not COMMENT.match(line)}
    first = next(iter(lines.values()), "{}").strip()
    if not (first.startswith("{") and first.endswith("}")):  # one value, so its error is the one to show
        lines = {1: text}
    return {at: _parsed(line, at, request) for at, line in lines.items()}


def _parsed(text: str, line: int, request: Request) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        place = request.at(line + error.lineno - 1)
        raise LexspanError(f"{place}: not valid JSON ({error.msg}). Correct it.") from error


def _is_record(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return bool(value.keys() & {"pattern", "term"} or published.by_header(list(value)))


def _entries(whole: Any, request: Request) -> list[Any]:
    """An array's items, the names of {"Label": [names]}, or the one array of records inside an object."""
    if isinstance(whole, list):
        return whole
    if isinstance(whole, dict) and whole and all(_is_array_of(str, names) for names in whole.values()):
        return [{"pattern": name, "label": label} for label, names in whole.items() for name in names]
    arrays = list(_arrays_of_records(whole))
    if len(arrays) != 1:
        raise request.no_list(
            f"JSON with {len(arrays) or 'no'} arrays of records",
            'Give one array, such as [{"term": "Oslo", "label": "City"}]',
        )
    return arrays[0]


def _is_array_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _arrays_of_records(value: Any) -> Iterator[list[Any]]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
        elif value and _is_array_of(dict, value):
            yield value


def _pattern_terms(entries: dict[int, Any], unit: str, request: Request) -> Iterator[Term]:
    """The literal phrases among patterns."""
    request.account.origin = "from JSON"
    for number, entry in entries.items():
        record = entry if isinstance(entry, dict) else {"pattern": entry}
        place = f"{request.place}, {unit} {number}"
        if (pattern := record.get("pattern", record.get("term"))) is None:
            raise LexspanError(f'{place}: no "pattern". Write {{"label": "City", "pattern": "Oslo"}}.')
        phrase, cased = _phrase(pattern)
        if phrase:
            label = request.label_of(phrase, as_text(record.get("label")).strip(), number)
            yield Term(phrase, label, as_text(record.get("id")) or None, cased=cased)
        else:
            request.report(
                f"{place}: {orjson.dumps(pattern).decode()} is not a literal phrase. "
                "List the names that it stands for, or remove it."
            )


def _phrase(pattern: Any) -> tuple[str, bool]:
    """The one phrase that a pattern matches, or "" if it may match others; and whether its case is fixed."""
    if not isinstance(pattern, list):
        return (pattern.strip() if isinstance(pattern, str) else ""), False
    phrase, case_is_fixed = "", []
    for token in pattern:
        match list(token.items()) if isinstance(token, dict) else None:
            case [(key, str(word))] if key.lower() in LITERAL_KEYS:
                joined = phrase.endswith(("-", "/", "(")) or re.match(r"['’]|[-/.,)!?]$", word)
                phrase += word if joined else f" {word}"
                if word.lower() != word.upper():
                    case_is_fixed.append(key.lower() in CASED_KEYS)
            case _:
                return "", False
    # A term has one case rule. Where a pattern has both, a wider match loses nothing that it finds.
    return phrase.strip(), bool(case_is_fixed) and all(case_is_fixed)
