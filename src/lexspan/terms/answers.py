"""The lines of a decisions file, and which of them hold. docs/review.md describes the format."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from lexspan.errors import LexspanError

Record = dict[str, Any]

ON_PHRASES = ("accept", "reject", "skip", "depends")
ON_USES = ("accept_use", "reject_use", "skip_use")
_REQUIRED = {
    "accept": ("phrase", "label"),
    "reject": ("phrase",),
    "skip": ("phrase",),
    "depends": ("phrase",),
    "accept_use": ("phrase", "label", "sentence", "span"),
    "reject_use": ("phrase", "sentence", "span"),
    "skip_use": ("phrase", "sentence", "span"),
    "precision": ("right", "wrong"),
    "recall": ("right", "missed"),
}
_TEXTS = ("phrase", "label", "corrects", "asked", "concept", "name", "drawn", "sample")
_COUNTS = ("item", "right", "wrong", "missed")
SPANS = ("span", "wrong_span")
_TAKEN_APART = str.maketrans({"Ø": "O\u0338", "Ł": "L\u0338", "Đ": "D\u0338", "Æ": "AE", "Œ": "OE", "’": "'"})


class Answer(NamedTuple):
    """What holds of a phrase."""

    phrase: str
    verdict: str
    """One of `ON_PHRASES`."""
    record: Record
    """The line that says so."""

    @property
    def label(self) -> str:
        """Empty unless the phrase is accepted."""
        return self.record["label"].strip() if self.verdict == "accept" else ""

    @property
    def meaning(self) -> Record:
        """The "concept" and the preferred "name" of which the phrase is a synonym. Either may be absent."""
        return {key: self.record[key] for key in ("concept", "name") if self.label and key in self.record}


class JudgedUse(NamedTuple):
    """One span of a sentence. It says nothing of the sentence's other spans."""

    text: str
    start: int
    end: int
    label: str | None
    """None if the span is no mention."""


def is_text(value: object) -> bool:
    """Whether a term list can hold it: it is not blank, and has no lone surrogate."""
    return isinstance(value, str) and bool(value.strip()) and not re.search("[\ud800-\udfff]", value)


def check(record: Any, place: str) -> Record:
    """Refuse what is not a line of the file. A field that is null or "" counts as absent."""
    if not isinstance(record, dict) or str(record.get("answer")) not in _REQUIRED:
        raise LexspanError(f'{place}: give a JSON object whose "answer" is one of {", ".join(_REQUIRED)}.')
    record = {name: value for name, value in record.items() if value not in (None, "")}
    for name in (*_REQUIRED[record["answer"]], *record):
        value = record.get(name)
        if name in _TEXTS and not is_text(value):
            raise LexspanError(f'{place}: "{name}" must be valid text, and not blank.')
        if name in _COUNTS and not (isinstance(value, int) and value >= 0):
            raise LexspanError(f'{place}: "{name}" must be a whole number from 0 up.')
        if name in SPANS and not _is_span(value, record.get("sentence")):
            raise LexspanError(f'{place}: "{name}" must be a start and an end within "sentence", as [4, 11].')
    return record


def _is_span(value: object, sentence: object) -> bool:
    match value, sentence:
        case [int(start), int(end)], str(text):
            return 0 <= start < end <= len(text)
    return False


def heading(phrase: str) -> str:
    """What a phrase is filed under: itself without hyphens, plural s and, unless it is an acronym, case.

    Lines under one heading replace each other, and a model's manifest lists the headings that it learned.
    So this rule is part of both formats and never changes, while the key of `text.names` may improve.
    """
    plain = unicodedata.normalize("NFKC", phrase)
    joined = re.sub(r"[\s\-‐-―−]", "", plain)
    letters = joined.removesuffix("s") if len(joined) > 2 else joined
    capitals = sum(map(str.isupper, letters))
    if len(letters) <= 4 and capitals >= (1 if len(joined) <= 2 else 2):
        return unicodedata.normalize("NFD", joined.translate(_TAKEN_APART))
    name = " ".join(plain.casefold().replace("-", " ").split())
    is_plural = len(name) > 4 and name[-1] == "s" and name[-2].isalpha() and name[-2] != "s"
    return name[:-1] if is_plural else name


def implied_rejection(record: Record) -> str | None:
    """The phrase that a correction rejects. A part of the new name is spared: it may be a name elsewhere."""
    wrong = record.get("corrects", "") if record["answer"] in ON_PHRASES else ""
    return wrong if wrong and wrong.casefold() not in record["phrase"].casefold() else None


def answers(records: Iterable[Record]) -> dict[str, Answer]:
    """The last answer under each heading."""
    found: dict[str, Answer] = {}
    for record in records:
        if record["answer"] not in ON_PHRASES:
            continue
        if asked := record.get("asked"):
            found.setdefault(heading(asked), Answer(asked, "skip", record))
        if wrong := implied_rejection(record):
            found[heading(wrong)] = Answer(wrong, "reject", record)
        found[heading(record["phrase"])] = Answer(record["phrase"].strip(), record["answer"], record)
    return found


def judged_uses(records: list[Record]) -> list[JudgedUse]:
    """The last verdict on each span. A corrected edge gives the wrong span and the right one."""
    standing = answers(records)
    labels: dict[tuple[str, int, int], str | None] = {}
    for record in records:
        if "span" not in record:
            continue
        if record["answer"] in ON_PHRASES and standing[heading(record["phrase"])].record != record:
            continue  # a later answer has replaced this correction
        if "wrong_span" in record:
            labels[record["sentence"], *record["wrong_span"]] = None
        place = (record["sentence"], *record["span"])
        if record["answer"] in ("accept", "accept_use"):
            labels[place] = record["label"].strip()
        elif record["answer"] == "reject_use":
            labels[place] = None
    return [JudgedUse(*place, label) for place, label in labels.items()]
