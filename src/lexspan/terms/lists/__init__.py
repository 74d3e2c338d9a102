"""Reading term lists, from files and from Python objects.

`sources` tells files from objects, and `files` recognises a file's kind. A table goes through `header`,
`layout` and `columns`, unless it is one of the vocabularies in `published`.
"""

from collections.abc import Callable, Mapping
from typing import Any

from lexspan.collector import in_bulk
from lexspan.errors import LexspanError, Report, refuse
from lexspan.terms.lists.layout import ROLES
from lexspan.terms.lists.marks import apply_marks
from lexspan.terms.lists.request import Request
from lexspan.terms.lists.sources import TermSource, source_terms
from lexspan.terms.term import Term
from lexspan.text.names import name_key

__all__ = ["TermSource", "read_lists", "read_terms"]


def read_terms(
    source: TermSource,
    *,
    labelled: bool = True,
    columns: Mapping[str, str] | None = None,
    separator: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    report: Report = refuse,
    say: Callable[[str], None] | None = None,
    rejected: list[Term] | None = None,
) -> list[Term]:
    """Read paths, "LABEL=PATH", (term, label[, id[, name]]) tuples, {label: names}, or a table's rows.

    With `labelled=False` a term needs no label, and the list may be empty. `columns` maps a role, such as
    term or id, to a header or a column number, and `separator` stands between the synonyms in a cell.
    `language` chooses among a vocabulary's languages. `report` takes each entry that cannot be a term, and
    `say` takes one line for each file, on what was read. The suggestions that the user has turned down are
    added to `rejected`.
    """
    request = Request(labelled, dict(columns or {}), separator, language, encoding, report, say)
    if unknown := request.columns.keys() - ROLES:
        raise LexspanError(f'"{min(unknown)}" is not a role of a column. Use {", ".join(ROLES)}.')
    with in_bulk():
        terms = source_terms(source, request)
        apply_marks(terms)
        _give_each_id_one_name(terms)
    for role in request.columns.keys() - request.found:
        raise LexspanError(f'No term list has a column "{request.columns[role]}". Check the spelling.')
    if labelled and not terms:
        raise LexspanError("The term list is empty. Give at least one term with its label.")
    if rejected is not None and request.rejected:
        # A row that has left one list may only have moved to another.
        listed = {name_key(term.text) for term in terms}
        rejected += [Term(name, "") for name in request.rejected if name_key(name) not in listed]
    return terms


def read_lists(
    terms: TermSource | None, exclude: TermSource | None, **options: Any
) -> tuple[list[Term], list[Term]]:
    """The terms and the exclusions, rejected suggestions among them. `options` are those of `read_terms`."""
    excluded = [] if exclude is None else read_terms(exclude, labelled=False, **options)
    listed = [] if terms is None else read_terms(terms, rejected=excluded, **options)
    return listed, excluded


def _give_each_id_one_name(terms: list[Term]) -> None:
    """The first name of an id stands. Lists of different labels may number their rows alike."""
    names: dict[str, dict[str, str]] = {label: {} for label in {term.label for term in terms}}
    for term in terms:
        if term.concept and term.name:
            names[term.label].setdefault(term.concept, term.name)
    for at, term in enumerate(terms):
        if term.concept and (name := names[term.label].get(term.concept)) != term.name:
            terms[at] = term._replace(name=name)
