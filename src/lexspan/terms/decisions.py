"""The decisions file, and what its answers do to a term list. docs/review.md describes the format."""

import json
import re
import secrets
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lexspan.errors import LexspanError
from lexspan.files import StrPath, staged
from lexspan.formats.tables import rows
from lexspan.terms.matching.spelling import inflects, is_acronym, spelling
from lexspan.terms.term import Term

FORMAT = 1
Record = dict[str, Any]
_FIELDS: dict[str, dict[str, type]] = {
    "accept": {"phrase": str, "label": str},
    "reject": {"phrase": str},
    "skip": {"phrase": str},
    "precision": {"sample": str, "item": int, "right": int, "wrong": int},
    "recall": {"sample": str, "item": int, "right": int, "missed": int},
}


def key(phrase: str) -> str:
    """A name without its hyphens, its plural s and, unless it is an acronym, its case."""
    if is_acronym(spelled := spelling(phrase), shouted=False):
        return spelled.cased
    name = " ".join(unicodedata.normalize("NFKC", phrase).casefold().replace("-", " ").split())
    return name[:-1] if len(name) > 4 and inflects(name[:-1], name) else name


def is_text(value: object) -> bool:
    """Whether a term list can hold it: it is not blank, and has no lone surrogate."""
    return isinstance(value, str) and bool(value.strip()) and not re.search("[\ud800-\udfff]", value)


def check(record: Any, place: str) -> Record:
    """Refuse what is not a line of the file."""
    if not isinstance(record, dict) or str(record.get("answer")) not in _FIELDS:
        raise LexspanError(f'{place}: give a JSON object whose "answer" is one of {", ".join(_FIELDS)}.')
    for name, kind in (
        _FIELDS[record["answer"]] | ({"corrects": str} if "corrects" in record else {})
    ).items():
        value = record.get(name)
        if kind is int and not (isinstance(value, int) and value >= 0):
            raise LexspanError(f'{place}: "{name}" must be a whole number from 0 up.')
        if kind is str and not is_text(value):
            raise LexspanError(f'{place}: "{name}" must be valid text, and not blank.')
    return record


@dataclass
class Decisions:
    """A decisions file's contents."""

    records: list[Record] = field(default_factory=list)
    id: str | None = field(default_factory=lambda: secrets.token_hex(6))
    """Tells this file from others, wherever it is moved."""

    @classmethod
    def read(cls, path: StrPath) -> "Decisions":
        decisions = cls(id=None)
        for number, line in enumerate(rows.decode(rows.load(path), str(path)).split("\n"), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not (isinstance(record, dict) and "lexspan_decisions" in record):
                decisions.records.append(check(record, f"{path}, line {number}"))
            elif record["lexspan_decisions"] == FORMAT:
                decisions.id = decisions.id or record.get("id")
            else:
                raise LexspanError(f"{path}: these decisions are not in format {FORMAT}. Upgrade lexspan.")
        return decisions

    def write(self, path: StrPath) -> None:
        self.id = self.id or Decisions().id
        lines = [{"lexspan_decisions": FORMAT, "id": self.id}, *self.records]
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        with staged(path) as new:
            Path(new).write_bytes(text.encode("utf-8", "backslashreplace"))

    def answers(self) -> dict[str, Term | None]:
        """The last answer on each phrase, by its key: a term, one with no label if rejected, or None."""
        answers: dict[str, Term | None] = {}
        for record in self.records:
            if record["answer"] not in ("accept", "reject", "skip"):
                continue
            phrase = record["phrase"].strip()
            # A part of a longer name may be a name elsewhere, so it is not held against it.
            if (wrong := record.get("corrects", "")).casefold() not in phrase.casefold():
                answers[key(wrong)] = Term(wrong, "")
            label = record["label"].strip() if record["answer"] == "accept" else ""
            answers[key(phrase)] = None if record["answer"] == "skip" else Term(phrase, label)
        return answers

    def apply(self, terms: list[Term], excluded: list[Term]) -> tuple[list[Term], list[Term], Record]:
        """The lists with the answers in force, and a note for the manifest that lets `retract` undo that."""
        answers = {name: term for name, term in self.answers().items() if term}
        (terms, overruled), (excluded, readmitted) = _split(terms, answers), _split(excluded, answers)
        listed = defaultdict(list)
        for term in overruled:
            listed[key(term.text)].append(term)
        for name, answer in answers.items():
            if answer.label:  # the list's own entries hold the ids
                own = [term for term in listed[name] if term.label == answer.label] or listed[name]
                terms += [term._replace(label=answer.label) for term in own] or [answer]
            else:
                excluded.append(answer)
        note = {
            "id": self.id,
            "answers": {name: term.label for name, term in answers.items()},
            "terms": list(map(list, overruled)),
            "excluded": [term.text for term in readmitted],
        }
        return terms, excluded, note

    def retract(self, terms: list[Term], excluded: list[Term], note: Record) -> tuple[list[Term], list[Term]]:
        """A model's lists as they were before this file was applied. Another file's answers stay in them."""
        if not self.id or note.get("id") != self.id:
            return terms, excluded
        return (
            _split(terms, note["answers"])[0] + list(map(Term._make, note["terms"])),
            _split(excluded, note["answers"])[0] + [Term(text, "") for text in note["excluded"]],
        )


def _split(terms: list[Term], answered: dict[str, Any]) -> tuple[list[Term], list[Term]]:
    """The terms that have no answer, and those that have."""
    parts: tuple[list[Term], list[Term]] = [], []
    for term in terms:
        parts[key(term.text) in answered].append(term)
    return parts
