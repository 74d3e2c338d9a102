"""Reading term lists, from files and from Python objects."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from lexspan.errors import LexspanError, Report, refuse
from lexspan.files import StrPath
from lexspan.formats.tables import rows as tables
from lexspan.terms.lists.columns import delimiter_of, table_terms
from lexspan.terms.lists.layout import ROLES
from lexspan.terms.lists.request import Request
from lexspan.terms.lists.vocabularies import is_obo, is_patterns, obo_terms, pattern_terms
from lexspan.terms.term import Term, in_bulk

TermSource = StrPath | Iterable[Any] | Mapping[str, Any]

OBJECTS = 'give (term, label) pairs, {"Label": [names]}, or a table with term and label columns.'
NOT_A_LIST = re.compile(r"(\.|~\$).*|.*(\.md|~)|(readme|licen[cs]e)(\.txt)?|thumbs\.db|desktop\.ini", re.I)
WRITTEN_AS_PATH = re.compile(r"\w\.(txt|csv|tsv|xlsx|jsonl?|gz)$")
BULLET = re.compile(r"^[ \t]*(?:[-*•·–]|\d+[.)])[ \t]+", re.M)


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
) -> list[Term]:
    """Read paths, "LABEL=PATH", (term, label[, id[, name]]) tuples, {label: names}, or a table's rows.

    With `labelled=False` a term needs no label, the list may be empty, and strings inside a list are names.
    `columns` maps a role (term, label, id, name, synonyms) to a header or a column number, and `separator`
    stands between the synonyms in a cell. `report` takes each entry that is not a literal phrase.
    """
    request = Request(labelled=labelled, columns=dict(columns or {}), separator=separator, report=report)
    if unknown := request.columns.keys() - ROLES:
        raise LexspanError(f'"{min(unknown)}" is not a role of a column. Use {", ".join(ROLES)}.')
    with in_bulk():
        terms = _source(source, request)
    for role in request.columns.keys() - request.found:
        raise LexspanError(f'No term list has a column "{request.columns[role]}". Check the spelling.')
    if labelled and not terms:
        raise LexspanError("The term list is empty. Give at least one term with its label.")
    return terms


def _source(source: TermSource, request: Request) -> list[Term]:
    if isinstance(source, str | os.PathLike):
        label, path = _label_and_path(source)
        return _path(path, replace(request, label=label))
    if hasattr(source, "columns") and hasattr(source, "to_dict"):  # a data frame iterates over its headers
        source = source.to_dict("records")  # type: ignore[assignment]
    if isinstance(source, Mapping) and {"term", "label"} <= source.keys():  # a table, by column
        source = [dict(zip(source, row, strict=True)) for row in zip_longest(*source.values())]
    if not isinstance(source, Iterable):
        raise LexspanError(f"The terms are {source!r:.80}. Name a file, or {OBJECTS}")
    if not isinstance(source, Mapping):
        items = iter(source)
        first = list(islice(items, 1))
        reader = _records if first and isinstance(first[0], Mapping) else _items
        return reader(chain(first, items), request)
    terms = []
    for label, names in source.items():
        if isinstance(names, str | os.PathLike):
            terms += _path(Path(names), replace(request, label=label))
        else:
            terms += _items(((tables.typed(name), label) for name in names), request)
    return terms


def _records(records: Iterable[Any], request: Request) -> list[Term]:
    """The rows of a data frame or a dataset, which are read like a file's."""
    records = list(records)
    header = list(dict.fromkeys(chain.from_iterable(records)))
    rows = ([tables.typed(record.get(key)) for key in header] for record in records)
    request = replace(request, place="The table of terms")
    return table_terms(enumerate(rows, 1), request, [str(key) for key in header])


def _label_and_path(source: StrPath) -> tuple[str, Path]:
    if isinstance(source, str) and "=" in source and not os.path.exists(source):  # noqa: PTH110 (never raises)
        label, _, path = source.partition("=")
        if path and (Path(path).exists() or not re.search(r"[/\\]", label)):
            return label.strip(), Path(path).expanduser()  # a shell leaves a ~ after = as it is
    if not os.fspath(source):
        raise LexspanError("The term list's path is empty. Name a file or a folder.")
    return "", Path(source)


def _is_path(string: str, request: Request) -> bool:
    return request.labelled or bool(WRITTEN_AS_PATH.search(string))


def _items(items: Iterable[Any], request: Request) -> list[Term]:
    terms = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, tuple):
            if isinstance(item, os.PathLike) or (isinstance(item, str) and _is_path(item, request)):
                terms += _source(item, request)
                continue
            item = (item, "") if isinstance(item, str) else item
        flags: tuple[Any, ...] = ()
        if isinstance(item, Term):
            item, flags = item[:4], item[4:]
        try:
            text, label, concept, name = item[0].strip(), item[1].strip(), None, None
            if len(item) > 2:
                _, _, concept, name = item if len(item) == 4 else (*item, None)
                concept, name = tables.typed(concept) or None, tables.typed(name) or None
        except (TypeError, AttributeError, LookupError, ValueError):
            raise LexspanError(
                f"Term {number} is {item!r}. Give strings as (term, label), with an id and a name if any."
            ) from None
        if text and not label and request.labelled:
            raise LexspanError(f'Term {number}: no label for "{text}". Give (term, label) pairs.')
        if text:
            terms.append(Term(text, label, concept, name, *flags))
    return terms


def _path(path: Path, request: Request) -> list[Term]:
    if not os.path.exists(path) and str(path) == path.stem:  # noqa: PTH110 (never raises)
        raise LexspanError(f'There is no term list "{path}". Check the path. For names in Python, {OBJECTS}')
    if path.is_dir():
        terms = []
        for file in sorted(path.rglob("*")):
            if file.is_file() and not any(map(NOT_A_LIST.fullmatch, file.relative_to(path).parts)):
                terms += _file(file, replace(request, fallback=Path(file.name.removesuffix(".gz")).stem))
    else:
        terms = _file(path, request)
    if request.labelled and not terms:
        raise LexspanError(f"{path}: the term list is empty. Put one term on each line.")
    return _unify_labels(terms)


def _unify_labels(terms: list[Term]) -> list[Term]:
    """Give each label its commonest spelling: "drug" among many "Drug" is a slip, not another label."""
    usual: dict[str, str] = {}
    spellings = {}
    for label, _ in Counter([term.label for term in terms]).most_common():
        composed = unicodedata.normalize("NFC", label)  # macOS decomposes the accents in file names
        spellings[label] = usual.setdefault(composed.casefold(), composed)
    if all(typed == label for typed, label in spellings.items()):
        return terms
    return [term._replace(label=spellings[term.label]) for term in terms]


def _file(path: Path, request: Request) -> list[Term]:
    request = replace(request, place=str(path))
    data = tables.load(path)
    if tables.is_binary(data):
        return table_terms(tables.binary_rows(data, request.place), request)
    text = tables.decode(data, request.place).replace("\0", "")  # fixed-width exports pad with NUL
    if is_obo(text):
        return list(obo_terms(text, request))
    if is_patterns(text):
        return list(pattern_terms(text, request))
    if re.match(r"\s*<(\?xml|!doctype|html|rdf:)", text, re.I):
        raise LexspanError(f"{path}: XML, OWL and HTML are not read as term lists. Export OBO, CSV or Excel.")
    if BULLET.match(text.lstrip()) and len(BULLET.findall(text)) == len(re.findall(r"(?m)^.*\S", text)) > 1:
        text = BULLET.sub("", text)
    if request.labelled and re.fullmatch(r"([^,;\r\n]+[,;] ){3}[^\r\n]+", text.strip()[:1000]):
        raise LexspanError(f"{path}: all the names are on one line. Put one term on each line.")
    return table_terms(tables.split(text, delimiter_of(text, request), request.place), request)
