"""What a mention holds besides its span and its label, on its way through other tools' formats."""

from collections.abc import Iterable, Mapping
from typing import Any

from lexspan.documents import DETAILS, FLAGS, Document, Entity, Record, entity_details
from lexspan.formats import jsonl

LEFT_BEHIND = frozenset({"start", "end", "label", "text", "score", "source"})
"""The span has its own place. A tagger's score and source no longer hold once a person has edited it."""
FLAG_NAMES = {
    **{flag: flag for flag in FLAGS},
    **dict.fromkeys(("negation", "is_negated", "negex"), "negated"),
    **dict.fromkeys(("uncertainty", "is_uncertain", "speculation", "speculated"), "uncertain"),
    "is_family": "other_person",
}
"""What corpora and other tools call the flags."""
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
NOTE = "note"
"""The field for an annotator's comment on a mention."""


def of(document: Document) -> list[Record]:
    """The details to write, for each of a document's mentions."""
    return [
        {key: value for key, value in record.items() if key not in LEFT_BEHIND and value is not None}
        for record in jsonl.entity_records(document)
    ]


def flags_of(entity: Entity) -> list[str]:
    return [flag for flag in FLAGS if getattr(entity, flag)]


def flag_named(name: object) -> str | None:
    return FLAG_NAMES.get(str(name).strip().lower().replace(" ", "_").replace("-", "_"))


def flags_among(names: Iterable[object]) -> Record:
    """The flags that some words name, as arguments of `Entity`."""
    return dict.fromkeys(filter(None, map(flag_named, names)), True)


def as_text(value: Any) -> str:
    """A value for a format in which all is text."""
    return jsonl.dumps(value).decode() if isinstance(value, bool | list | dict) else str(value)


def parsed(attributes: Mapping[str, Any]) -> Record:
    """A tool's attributes, which may all be text, as arguments of `Entity`."""
    record: Record = {}
    for key, value in attributes.items():
        name, spelled = flag_named(key) or key, str(value).lower()
        if DETAILS.get(name) is bool and spelled in TRUTH:
            record[name] = TRUTH[spelled]
        elif DETAILS.get(name) is int and spelled.isdecimal():
            record[name] = int(spelled)
        else:
            record[f"input_{key}" if key in LEFT_BEHIND else key] = value
    return entity_details(record)
