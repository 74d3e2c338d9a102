"""What the readers of term lists need to know besides the file, and what they tell the user."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from lexspan.errors import LexspanError, Report
from lexspan.terms.term import Term


@dataclass
class Account:
    """What a reader took from one file."""

    origin: str = ""
    """Where the terms were, as in 'from the column "name"'."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many entries, by cause."""
    notes: list[str] = field(default_factory=list)

    def line(self, place: str, terms: list[Term]) -> str:
        line = f"{place}: {len(terms):,} term{'s' * (len(terms) != 1)}"
        if terms:
            example = terms[0]
            details = ", ".join(filter(None, [example.label, example.concept and f"id {example.concept}"]))
            line += f" {self.origin}; for example {example.text!r:.80}" + (f" ({details})" if details else "")
        causes = ", ".join(f"{count:,} {cause}" for cause, count in self.left_out.items() if count)
        sentences = [line, *([f"Left out: {causes}"] if causes else []), *self.notes]
        return " ".join(". ".join(sentences).split()) + "."


@dataclass
class Request:
    """The arguments of `read_terms`, narrowed to one file."""

    labelled: bool
    columns: dict[str, str]
    separator: str | None
    language: str | None
    encoding: str | None
    report: Report
    say: Callable[[str], None] | None
    place: str = ""
    label: str = ""
    """From LABEL=FILE. It replaces the file's own labels."""
    fallback: str = ""
    """For terms with no label: the name of the file, when a folder is read."""
    account: Account = field(default_factory=Account)
    found: set[str] = field(default_factory=set)
    """The roles in `columns` that some table has had. All files share this set."""
    rejected: list[str] = field(default_factory=list)
    """The suggestions that the user has turned down. All files share this list."""

    @property
    def plain(self) -> bool:
        """Whether the file's name says that it is not CSV."""
        return self.place.lower().removesuffix(".gz").endswith((".txt", ".lst"))

    @property
    def needs_labels(self) -> bool:
        return self.labelled and not (self.label or self.fallback)

    def label_of(self, text: str, own: str = "", line: int | None = None) -> str:
        label = self.label or own or self.fallback
        if self.labelled and not label:
            raise LexspanError(
                f'{self.at(line)}: no label for "{text}". '
                f"Add a label column, or pass --terms LABEL={self.place}."
            )
        return label

    def at(self, line: int | None) -> str:
        return f"{self.place}, line {line}" if line else self.place

    def no_list(
        self, what: str, advice: str = "Give a table, or a file with one term on each line"
    ) -> Exception:
        return LexspanError(f"{self.place}: this is not a term list, but {what}. {advice}.")
