"""Counting mentions as their documents go by. Memory follows the number of names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lexspan.counting.fields import Amount, Field, SummedField
from lexspan.display import context
from lexspan.documents import FLAGS, Document, Entity, Record, add_fields
from lexspan.errors import LexspanError, Report
from lexspan.formats.tables.cells import as_text
from lexspan.text.names import name_key

COLUMNS = ("label", "concept", "name", "documents", "mentions", "negated")
DOUBTS = {"uncertain": "are uncertain", "other_person": "are about another person"}
"""The flags whose mentions count, unless the user leaves them out."""
LONGEST_SYMBOL = 2
"""Case is all that tells CO from Co. Longer names of one label are the same in any case, as RASH is rash."""
EXAMPLES, MOST_EXAMPLES = 3, 6
"""A row keeps its first few examples, then those that show another spelling or the first negation."""
FIELDS_TO_NAME = 30


@dataclass(slots=True, eq=False)
class Concept:
    """What is counted: an id, or a name that has none, under one label."""

    label: str
    id: str | None
    preferred_name: str | None = None
    spellings: Counter[str] = field(default_factory=Counter)

    @property
    def name(self) -> str:
        if self.preferred_name:
            return self.preferred_name
        commonest = max(self.spellings, key=self.spellings.__getitem__)
        uncapitalised = commonest[:1].lower() + commonest[1:]  # its capital may only start a sentence
        return uncapitalised if uncapitalised in self.spellings else commonest


class Example(NamedTuple):
    line: str
    entity: Entity
    """The mention, with its offsets in the line."""
    document_id: str | int | None
    page: int | None


@dataclass(slots=True, eq=False)
class Row:
    """A concept within one group of documents."""

    group: tuple[Any, ...]
    concept: Concept
    sums: list[Amount]
    documents: int = 0
    mentions: int = 0
    negated: int = 0
    examples: list[Example] = field(default_factory=list)


class Tally:
    def __init__(
        self,
        group: Sequence[str],
        sums: Sequence[str],
        leave_out: Sequence[str],
        language: str,
        decimal_mark: str | None,
        report: Report,
        keeps_examples: bool = False,
    ) -> None:
        if unknown := set(leave_out) - set(FLAGS):
            raise LexspanError(f'"{min(unknown)}" is not a flag. Leave out "uncertain" or "other_person".')
        if decimal_mark not in (None, ".", ","):
            raise LexspanError(f'The decimal mark is "." or ",", and not "{decimal_mark}".')
        self.grouped = [Field(name) for name in dict.fromkeys(group)]
        self.summed = [SummedField(name, decimal_mark, report) for name in dict.fromkeys(sums)]
        self.documents = 0
        self._left_out = [flag for flag in DOUBTS if flag in leave_out]
        self._language, self._keeps_examples = language, keeps_examples
        self._doubts: Counter[str] = Counter()
        self._concepts: dict[tuple[str, str | None, str | None], Concept] = {}
        self._groups: dict[tuple[str, ...], tuple[Any, ...]] = {}
        self._rows: dict[tuple[tuple[str, ...], Concept], Row] = {}

    def add_all(self, documents: Iterable[Document]) -> None:
        seen_fields: Record = {}
        for document in documents:
            self._add(document)
            if len(seen_fields) < FIELDS_TO_NAME:
                seen_fields |= dict.fromkeys(document.fields)
        for wanted in [*self.grouped, *self.summed]:
            if self.documents and not wanted.is_found:
                others = ", ".join(f'"{name}"' for name in seen_fields) or "none"
                raise LexspanError(f'No document has a field "{wanted.name}". Their fields are: {others}.')

    def _add(self, document: Document) -> None:
        self.documents += 1
        group = self._group_of(document)
        amounts = [each.amount(document) for each in self.summed]
        counted: set[Row] = set()
        for entity in document.entities:
            if self._is_left_out(entity):
                continue
            spelling = " ".join((document.text[entity.start : entity.end] or entity.text).split())
            concept = self._concept_of(entity, spelling)
            if (row := self._rows.get((group, concept))) is None:
                row = self._rows[group, concept] = Row(
                    self._groups[group], concept, [Amount()] * len(amounts)
                )
            if self._keeps_examples and row not in counted:
                _consider_example(row, entity, document)
            if entity.negated:
                row.negated += 1
            else:
                row.mentions += 1
                counted.add(row)
        for row in counted:
            row.documents += 1
            row.sums = list(map(Amount.plus, row.sums, amounts))

    def _group_of(self, document: Document) -> tuple[str, ...]:
        """Values are compared as text, since 7 in a workbook is "7" in a CSV file. The first one is shown."""
        values = [each.value(document) for each in self.grouped]
        texts = tuple(as_text(value).strip() for value in values)
        if texts not in self._groups:
            self._groups[texts] = tuple(map(_shown, values, texts))
        return texts

    def _is_left_out(self, entity: Entity) -> bool:
        if entity.negated or not (entity.uncertain or entity.other_person):
            return False
        flags = [flag for flag in DOUBTS if getattr(entity, flag)]
        left_out = [flag for flag in flags if flag in self._left_out]
        self._doubts.update(left_out or flags)
        return bool(left_out)

    def _concept_of(self, entity: Entity, spelling: str) -> Concept:
        name = entity.name or spelling
        if entity.concept:
            identity: tuple[str, str | None, str | None] = (entity.label, entity.concept, None)
        else:
            identity = (
                entity.label,
                None,
                name_key(name.lower() if len(name) > LONGEST_SYMBOL else name, self._language),
            )
        if (concept := self._concepts.get(identity)) is None:
            concept = self._concepts[identity] = Concept(entity.label, entity.concept or None)
        concept.preferred_name = concept.preferred_name or entity.name
        concept.spellings[spelling] += 1
        return concept

    def rows(self) -> list[Row]:
        """By group, and within each from the most documents down."""

        def order(row: Row) -> tuple[Any, ...]:
            counts = -row.documents, -row.mentions, -row.negated
            return [_sortable(value) for value in row.group], counts, row.concept.name, row.concept.label

        return sorted(self._rows.values(), key=order)

    def header(self) -> list[str]:
        """The groups, `COLUMNS`, then the sums. A field with the name of a column gets "input_" before it."""
        grouped, summed = ({each.name: None for each in fields} for fields in (self.grouped, self.summed))
        return list(add_fields(add_fields({}, grouped, COLUMNS) | dict.fromkeys(COLUMNS), summed))

    def totals(self, row: Row) -> list[int | float]:
        return list(map(SummedField.total, self.summed, row.sums))

    def cells(self, row: Row) -> list[Any]:
        concept, counts = row.concept, (row.documents, row.mentions, row.negated)
        return [*row.group, concept.label, concept.id, concept.name, *counts, *self.totals(row)]

    def record(self, row: Row) -> Record:
        return dict(zip(self.header(), self.cells(row), strict=True))

    def notes(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        notes = [note for each in self.summed for note in each.notes()]
        for flag, number in self._doubts.items():
            if flag in self._left_out:
                notes.append(f"Mentions that {DOUBTS[flag]}, and are left out: {number:,}.")
            else:
                advice = f"To count without them, pass --leave-out {flag}."
                notes.append(f"Mentions that {DOUBTS[flag]}, and are counted: {number:,}. {advice}")
        if not self._rows and not self._doubts:
            notes.append("The documents hold no mentions. Count the file that `tag` or `match` wrote.")
        return notes


def _shown(value: Any, text: str) -> Any:
    if not text:
        return None
    return text if isinstance(value, str | list | dict) else value


def _sortable(value: Any) -> tuple[bool, bool, float, str]:
    """Numbers by size, then other values by their text, then the documents that have no value."""
    text = as_text(value)
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return value is None, not is_number, float(text) if is_number else 0, text


def _consider_example(row: Row, entity: Entity, document: Document) -> None:
    if len(row.examples) >= MOST_EXAMPLES or entity.end > len(document.text):
        return
    spelling = document.text[entity.start : entity.end].casefold()
    alike = [each.entity.text.casefold() for each in row.examples if each.entity.negated == entity.negated]
    if entity.negated:
        is_wanted = not alike or (not row.mentions and len(alike) < EXAMPLES)
    else:
        is_wanted = len(alike) < EXAMPLES or spelling not in alike
    if is_wanted:
        line, (moved,) = context(document.text, [entity])
        moved.text = line[moved.start : moved.end]
        row.examples.append(Example(line, moved, document.id, entity.page or document.page_at(entity.start)))
