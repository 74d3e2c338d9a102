"""Term lists that are not tables: OBO ontologies, and spaCy's and Prodigy's patterns."""

import re
from collections.abc import Iterator
from typing import Any

import orjson

from lexspan.errors import LexspanError
from lexspan.terms.lists.request import Request
from lexspan.terms.term import Term

OBO_VALUE = re.compile(
    r"^(id|name|is_obsolete):[ \t]*(.*?)(?:[ \t]+\{[^{}]*=.*\})?(?:[ \t]+! .*)?[ \t]*$", re.M
)
OBO_SYNONYM = re.compile(r'^(exact_)?synonym:[ \t]*"((?:[^"\\\n]|\\.)*)"[ \t]*(\w*)', re.M)
LITERAL_KEYS = {"lower", "orth", "text"}


def is_obo(text: str) -> bool:
    return bool(re.match(r"\s*format-version:", text) or re.search(r"\[Term\]\s+(id|name):", text[:100_000]))


def obo_terms(text: str, request: Request) -> Iterator[Term]:
    """The names and exact synonyms of current terms. A broader or related name would get a wrong id."""
    line = 1
    for stanza in re.split(r"\n(?=\[)", re.sub(r"\r\n?", "\n", text)):
        tags = {tag: _unescape(value) for tag, value in OBO_VALUE.findall(stanza)}
        if stanza.startswith("[Term]") and tags.get("name") and tags.get("is_obsolete") != "true":
            synonyms = [name for old, name, scope in OBO_SYNONYM.findall(stanza) if old or scope == "EXACT"]
            label = request.label_of(tags["name"], "", line)
            for name in filter(None, dict.fromkeys([tags["name"], *map(_unescape, synonyms)])):
                yield Term(name, label, tags.get("id"), tags["name"])
        line += stanza.count("\n") + 1


def _unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: " " if match[1] in "ntW" else match[1], value).strip()


def is_patterns(text: str) -> bool:
    return bool(re.search(r'\A\s*(\[\s*)?\{\s*["\'}]|\A\s*\[\s*["\]]|\{.*"pattern"\s*:', text[:2000]))


def pattern_terms(text: str, request: Request) -> Iterator[Term]:
    """The literal phrases among patterns, which come one a line or as one JSON array."""
    array = text.lstrip().startswith("[")
    entries = _json(text, 1, request) if array else re.split(r"\r\n?|\n", text)
    for line, entry in enumerate(entries, 1):
        if not array and re.match(r"\s*($|#|//|```)", entry):
            continue
        record = entry if array else _json(entry, line, request)
        if not isinstance(record, dict):
            record = {"pattern": record}
        place = f"{request.place}, {'entry' if array else 'line'} {line}"
        if (pattern := record.get("pattern", record.get("term"))) is None:
            raise LexspanError(f'{place}: no "pattern". Write {{"label": "City", "pattern": "Oslo"}}.')
        if phrase := _phrase(pattern):
            label = request.label_of(phrase, str(record.get("label") or "").strip(), line)
            yield Term(phrase, label, None if record.get("id") in (None, "") else str(record["id"]))
        else:
            request.report(
                f"{place}: {orjson.dumps(pattern).decode()} is not a literal phrase. "
                "List the names that it stands for, or remove it."
            )


def _json(text: str, line: int, request: Request) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise LexspanError(
            f"{request.place}, line {line + error.lineno - 1}: not valid JSON ({error.msg}). Correct it."
        ) from error


def _phrase(pattern: Any) -> str:
    """The one phrase that a pattern matches, or "" if it may match others."""
    if not isinstance(pattern, list):
        return pattern.strip() if isinstance(pattern, str) else ""
    phrase = ""
    for token in pattern:
        match list(token.items()) if isinstance(token, dict) else None:
            case [(key, str(word))] if key.lower() in LITERAL_KEYS:
                joined = phrase.endswith(("-", "/", "(")) or re.match(r"['’]|[-/.,)!?]$", word)
                phrase += word if joined else f" {word}"
            case _:
                return ""
    return phrase.strip()
