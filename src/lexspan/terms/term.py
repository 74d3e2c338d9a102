"""One line of a term list."""

from typing import NamedTuple


class Term(NamedTuple):
    """A name to find, with the id and preferred name of its concept if the list has them."""

    text: str
    label: str
    concept: str | None = None
    name: str | None = None
    cased: bool = False
    """Whether it matches only in its own case."""
    blocks: bool = False
    """Of an exclusion: whether it also blocks the terms that lie inside it."""


def one_concept(terms: list[Term]) -> Term:
    """One term for several that fit alike. A preferred name beats a synonym; otherwise a tie has no id."""
    if len(terms) == 1:
        return terms[0]
    known = [term for term in terms if term.concept] or [term for term in terms if term.name] or terms
    preferred = [term for term in known if term.name and term.name.casefold() == term.text.casefold()]
    best = preferred or known
    if len({term.concept or term.name for term in best}) == 1:
        return best[0]
    return best[0]._replace(concept=None, name=None)
