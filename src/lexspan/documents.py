"""Documents and the mentions in them, and the records that they are written as."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lexspan.errors import LexspanError

Record = dict[str, Any]

LONGEST_TEXT = 10_000_000
"""The most characters in a document, which is three times War and Peace."""

FLAGS = ("negated", "uncertain", "other_person")
"""What a mention's context can say of it."""
DETAILS: dict[str, type] = {
    "score": float,
    "source": str,
    "concept": str,
    "name": str,
    "guessed": bool,
    **dict.fromkeys(FLAGS, bool),
    "page": int,
}
"""What an entity holds besides its span and its label, and the type of each."""
ENTITY_KEYS = frozenset(["start", "end", "label", "text", *DETAILS])


@dataclass(slots=True)
class Entity:
    """A mention. Offsets count code points, so `text` is `document[start:end]`."""

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    source: str | None = None
    """Why it was tagged: "list", "abbreviation" or "model". None for an annotation."""
    concept: str | None = None
    """The id that the term list gave it."""
    name: str | None = None
    """The concept's preferred name."""
    guessed: bool = False
    """Whether `concept` and `name` are a guess, and not from a match."""
    negated: bool = False
    """As in "no rash"."""
    uncertain: bool = False
    """As in "possible pneumonia"."""
    other_person: bool = False
    """As in "my mother had depression"."""
    page: int | None = None
    """The page on which it starts, from 1, in a document that has pages."""
    fields: Record = field(default_factory=dict)
    """The record's other keys, which pass through."""

    def to_record(self) -> Record:
        """The entity as JSON values. The keys after `concept` are there only where they hold."""
        record = {
            "start": self.start,
            "end": self.end,
            "label": self.label,
            "text": self.text,
            "score": self.score,
            "source": self.source,
            "concept": self.concept,
        }
        # Spelled out, since a loop over DETAILS would slow every large run.
        if self.name is not None:
            record["name"] = self.name
        if self.guessed:
            record["guessed"] = True
        if self.negated:
            record["negated"] = True
        if self.uncertain:
            record["uncertain"] = True
        if self.other_person:
            record["other_person"] = True
        if self.page is not None:
            record["page"] = self.page
        if self.fields:
            add_fields(record, self.fields, reserved=ENTITY_KEYS)
        return record


def entity_details(record: Mapping[str, Any]) -> Record:
    """The keyword arguments of `Entity` for all that a record holds besides its span and its label.

    An unknown key goes to `fields`, and so does a known one with a value of the wrong type.
    """
    details: Record = {}
    for key, value in record.items():
        wanted = DETAILS.get(key)
        if key in ENTITY_KEYS and (wanted is None or value is None):
            continue
        if type(value) is wanted or (wanted is float and type(value) is int):
            details[key] = value
        elif key == "concept" and type(value) is int:
            details[key] = str(value)
        else:
            details.setdefault("fields", {})[key] = value
    return details


def add_fields(record: Record, fields: Mapping[str, Any], reserved: Collection[str] = ()) -> Record:
    """Add the fields that pass through. One whose name the record needs gets "input_" before it."""
    for key, value in fields.items():
        while key in record or key in reserved:
            key = f"input_{key}"
        record[key] = value
    return record


class Header(NamedTuple):
    """The columns of a table that was read."""

    names: tuple[str, ...]
    typed: bool
    """False for CSV and TSV, in which a number is text like any other."""
    arrow_types: Mapping[str, Any] | None = None
    """Each column's type, if the table was Parquet."""


class TableRow(NamedTuple):
    """A row as it was read, from which the user's own table can be written again."""

    header: Header
    cells: Record


@dataclass(slots=True)
class Document:
    """A text with its mentions."""

    text: str
    id: str | int | None = None
    entities: list[Entity] = field(default_factory=list)
    fields: Record = field(default_factory=dict)
    """The record's other fields, which pass through."""
    place: str = field(default="", compare=False)
    """Where it was read, for messages: "notes.jsonl, line 4"."""
    pages: tuple[int, ...] = ()
    """The offset at which each page starts, if it has pages."""
    row: TableRow | None = field(default=None, compare=False, repr=False)
    """The row that it was, if it comes from a table with a row for each document."""

    def page_at(self, offset: int) -> int | None:
        """The page that holds an offset, from 1. None if the document has no pages."""
        return bisect_right(self.pages, offset) or None


class TooLong(LexspanError):
    """A text is past `LONGEST_TEXT`. The other records of its file can still be read."""


def too_long(place: str) -> TooLong:
    return TooLong(
        f"{place}: too long for one document, which has at most {LONGEST_TEXT:,} characters. "
        "Split it, for example into a JSON Lines file with a record for each part."
    )
