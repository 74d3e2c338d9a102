"""What the readers of term lists need to know besides the file."""

from dataclasses import dataclass, field

from lexspan.errors import LexspanError, Report


@dataclass
class Request:
    """The arguments of `read_terms`, narrowed to one file."""

    labelled: bool
    columns: dict[str, str]
    separator: str | None
    report: Report
    place: str = ""
    label: str = ""
    """From LABEL=FILE. It replaces the file's own labels."""
    fallback: str = ""
    """For terms with no label: the name of the file, when a folder is read."""
    found: set[str] = field(default_factory=set)
    """The roles in `columns` that some table has had. All files share this set."""

    @property
    def plain(self) -> bool:
        """Whether the file's name says that it is not CSV."""
        return self.place.lower().removesuffix(".gz").endswith((".txt", ".lst"))

    @property
    def needs_labels(self) -> bool:
        return self.labelled and not (self.label or self.fallback)

    def label_of(self, text: str, own: str, line: int) -> str:
        label = self.label or own or self.fallback
        if self.labelled and not label:
            raise LexspanError(
                f'{self.place}, line {line}: no label for "{text}". '
                f"Add a label column, or pass --terms LABEL={self.place}."
            )
        return label
