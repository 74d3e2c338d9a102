"""Documents and the mentions in them."""

from dataclasses import dataclass, field
from typing import Any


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
    """Whether `concept` comes from the nearest term, not from a match."""


@dataclass(slots=True)
class Document:
    """A text with its mentions."""

    text: str
    id: str | int | None = None
    entities: list[Entity] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    """The record's other fields, which pass through."""
    place: str = field(default="", compare=False)
    """Where it was read, for messages: "notes.jsonl, line 4"."""
