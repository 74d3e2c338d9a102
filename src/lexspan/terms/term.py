"""One line of a term list."""

from typing import NamedTuple


class Term(NamedTuple):
    """A name to find, with the id and preferred name of its concept if the list has them."""

    text: str
    label: str
    concept: str | None = None
    name: str | None = None
