"""The decisions file, and what its answers teach. docs/review.md describes the format."""

import json
import secrets
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from lexspan.errors import LexspanError
from lexspan.files import StrPath, staged
from lexspan.formats.decoding import read_blocks, split_lines
from lexspan.terms.answers import Answer, JudgedUse, Record, answers, check, heading, judged_uses
from lexspan.terms.term import Term
from lexspan.text.names import name_key

FORMAT = 2


class Lessons(NamedTuple):
    """What training takes from the answers."""

    terms: list[Term]
    excluded: list[Term]
    confirmed: set[str]
    """The terms that the user accepted."""
    contextual: set[str]
    """The listed terms of which the user said that it depends: only the context can tell their mentions."""
    uses: list[JudgedUse]
    note: Record
    """For the manifest, so that `retract` can undo all this. It holds no sentence."""


@dataclass
class Decisions:
    """A decisions file's contents."""

    records: list[Record] = field(default_factory=list)
    id: str | None = field(default_factory=lambda: secrets.token_hex(6))
    """Tells this file from others, wherever it is moved."""

    @classmethod
    def read(cls, path: StrPath) -> "Decisions":
        decisions = cls(id=None)
        for number, line in enumerate(split_lines(read_blocks(path)), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if not (isinstance(record, dict) and "lexspan_decisions" in record):
                decisions.records.append(check(record, f"{path}, line {number}"))
            elif record["lexspan_decisions"] in range(1, FORMAT + 1):
                decisions.id = decisions.id or record.get("id")
            else:
                raise LexspanError(
                    f"{path}: these decisions are not in format 1 to {FORMAT}. Upgrade lexspan."
                )
        return decisions

    def write(self, path: StrPath) -> None:
        self.id = self.id or Decisions().id
        lines = [{"lexspan_decisions": FORMAT, "id": self.id}, *self.records]
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        with staged(path) as new:  # a lone surrogate in a sentence becomes its JSON escape
            new.write_bytes(text.encode("utf-8", "backslashreplace"))

    def teach(self, terms: list[Term], excluded: list[Term], language: str = "en") -> Lessons:
        """Put the answers in force. Each overrules the entries of both lists that spell its name."""
        standing = _Standing(answers(self.records), language)
        kept, overruled = standing.split(terms)
        still_excluded, readmitted = standing.split(excluded)
        entries = defaultdict(list)
        for term in overruled:
            entries[heading(standing.on(term).phrase)].append(term)
        accepted = [
            term
            for title, answer in standing.by_heading.items()
            if answer.verdict == "accept"
            for term in _accepted_terms(answer, entries[title])
        ]
        rejected = [Term(one.phrase, "") for one in standing.by_heading.values() if one.verdict == "reject"]
        depends = any(answer.verdict == "depends" for answer in standing.by_heading.values())
        note = self._gist() | {
            "id": self.id,
            "terms": list(map(list, overruled)),
            "excluded": list(map(list, readmitted)),
        }
        return Lessons(
            terms=kept + accepted,
            excluded=still_excluded + rejected,
            confirmed={term.text for term in accepted},
            contextual={term.text for term in kept if depends and standing.verdict(term) == "depends"},
            uses=judged_uses(self.records),
            note=note,
        )

    def wrote(self, note: Record) -> bool:
        """Whether a manifest's note is about this file."""
        return bool(self.id) and note.get("id") == self.id

    def retract(self, terms: list[Term], excluded: list[Term], note: Record) -> tuple[list[Term], list[Term]]:
        """A model's lists as they were before this file was applied. Another file's answers stay in them."""
        if not self.wrote(note):
            return terms, excluded
        overruled = [Term(*row) for row in note["terms"]]
        # Format 1 has only an exclusion's name.
        readmitted = [Term(row, "") if isinstance(row, str) else Term(*row) for row in note["excluded"]]
        relabelled = {term.text for term in overruled}

        def is_original(term: Term) -> bool:
            return term.text not in relabelled and heading(term.text) not in note["answers"]

        return [*filter(is_original, terms), *overruled], [*filter(is_original, excluded), *readmitted]

    def unlearned(self, note: Record) -> int:
        """On how many phrases the answers differ from those that a model learned."""
        learned = note if self.wrote(note) else {}
        differing = set()
        for part, ours in self._gist().items():
            theirs = learned.get(part, {})
            differing |= {title for title in ours | theirs if ours.get(title) != theirs.get(title)}
        return len(differing)

    def _gist(self) -> dict[str, Record]:
        """By heading: the label, which is empty if rejected; the concept; and the labels of judged uses."""
        gist: dict[str, Record] = {"answers": {}, "concepts": {}, "uses": {}}
        for title, answer in answers(self.records).items():
            if answer.verdict in ("accept", "reject"):
                gist["answers"][title] = answer.label
            if answer.meaning:
                gist["concepts"][title] = answer.meaning
            if answer.verdict == "depends":
                gist["uses"][title] = []
        for record in self.records:
            if record["answer"] in ("accept_use", "reject_use"):
                gist["uses"].setdefault(heading(record["phrase"]), []).append(record.get("label"))
        return gist


class _Standing:
    """Finds the answer on a list's entry: that under its own heading, or else one on the same name."""

    def __init__(self, found: dict[str, Answer], language: str) -> None:
        self.by_heading = {title: answer for title, answer in found.items() if answer.verdict != "skip"}
        self._by_name = {name_key(answer.phrase, language): answer for answer in self.by_heading.values()}
        self._language = language

    def on(self, term: Term) -> Answer:
        """A skip, if nothing was said of it."""
        found = self.by_heading.get(heading(term.text))
        return (
            found or self._by_name.get(name_key(term.text, self._language)) or Answer(term.text, "skip", {})
        )

    def verdict(self, term: Term) -> str:
        return self.on(term).verdict

    def split(self, terms: list[Term]) -> tuple[list[Term], list[Term]]:
        """The entries that stand, and those that an answer overrules."""
        kept: list[Term] = []
        overruled: list[Term] = []
        for term in terms:
            (overruled if self.verdict(term) in ("accept", "reject") else kept).append(term)
        return kept, overruled


def _accepted_terms(answer: Answer, entries: list[Term]) -> list[Term]:
    """The list's own entries for an accepted name, which hold its ids, with the user's label and concept."""
    own = [term for term in entries if term.label == answer.label] or entries
    if all(
        heading(term.text) != heading(answer.phrase) for term in own
    ):  # the user's spelling must match too
        own = own + ([term._replace(text=answer.phrase) for term in own] or [Term(answer.phrase, "")])
    terms = [term._replace(label=answer.label) for term in own]
    if meaning := answer.meaning:
        return [term._replace(concept=meaning.get("concept"), name=meaning.get("name")) for term in terms]
    return terms
