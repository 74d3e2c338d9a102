"""What may be given as a list: paths, and Python objects."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from lexspan.errors import LexspanError
from lexspan.files import StrPath
from lexspan.formats.tables.cells import as_text
from lexspan.terms.lists import offers
from lexspan.terms.lists.files import file_terms
from lexspan.terms.lists.records import record_terms
from lexspan.terms.lists.request import Request
from lexspan.terms.term import Term

TermSource = StrPath | Iterable[Any] | Mapping[str, Any]

OBJECTS = 'give (term, label) pairs, {"Label": [names]}, or a table with term and label columns.'
PASSED_OVER = re.compile(
    rf"(\.|~\$).*|.*(\.md|~|{re.escape(offers.SUFFIX)})|(readme|licen[cs]e)(\.txt)?|thumbs\.db|desktop\.ini",
    re.I,
)
"""The files in a folder that are no lists."""
EXTENSIONS = "txt|lst|csv|tsv|xls[xmb]?|ods|parquet|jsonl?|obo|owl|ttl|rdf|rrf|dmp|gz|zip"
WRITTEN_AS_PATH = re.compile(rf"\w\.({EXTENSIONS})$|\w[/\\]$|^(\.{{0,2}}|~|[a-z]:)[/\\].*\w", re.I)


def source_terms(source: TermSource, request: Request) -> list[Term]:
    if isinstance(source, str | os.PathLike):
        label, path = _label_and_path(source)
        return _path_terms(path, replace(request, label=label))
    if hasattr(source, "columns") and hasattr(source, "to_dict"):  # a data frame iterates over its headers
        source = source.to_dict("records")  # type: ignore[assignment]
    if isinstance(source, Mapping) and {"term", "label"} <= source.keys():  # a table, by column
        source = [dict(zip(source, row, strict=True)) for row in zip_longest(*source.values())]
    if isinstance(source, Mapping):
        return _terms_by_label(source, request)
    if not isinstance(source, Iterable):
        raise LexspanError(f"The terms are {source!r:.80}. Name a file, or {OBJECTS}")
    items: Iterator[Any] = iter(source)
    first = list(islice(items, 1))
    if first and isinstance(first[0], Mapping):
        return record_terms([*first, *items], replace(request, place="The table of terms"))
    return _item_terms(chain(first, items), request)


def _terms_by_label(lists: Mapping[str, Any], request: Request) -> list[Term]:
    terms = []
    for label, names in lists.items():
        if isinstance(names, str | os.PathLike):
            terms += _path_terms(Path(names), replace(request, label=label))
        else:
            terms += _item_terms(((as_text(name), label) for name in names), request)
    return terms


def _item_terms(items: Iterable[Any], request: Request) -> list[Term]:
    terms = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, tuple) and _is_file(item, request):
            terms += source_terms(item, request)
        elif (term := _term(item, number)).text:
            if request.labelled and not term.label:
                raise LexspanError(f'Term {number}: no label for "{term.text}". Give (term, label) pairs.')
            terms.append(term)
    return terms


def _is_file(item: Any, request: Request) -> bool:
    """The one rule for an item of a list. Its spelling decides; the disk is only asked to rule out doubt."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if request.labelled:  # a name would need a label
        return True
    written_as_path, exists = bool(WRITTEN_AS_PATH.search(item)), _exists(_label_and_path(item or "?")[1])
    if written_as_path != exists and re.search(r"\w", item):
        doubt = "is a file or a folder here" if exists else "looks like a path, but there is no such file"
        raise LexspanError(
            f"{item!r} {doubt}. Write Path({item!r}) for a list, or ({item!r}, '') for a name."
        )
    return written_as_path


def _exists(path: StrPath) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (unlike Path.exists, it never raises)


def _term(item: Any, number: int) -> Term:
    if isinstance(item, str):
        return Term(item.strip(), "")
    try:
        if len(item) == 2:
            return Term(item[0].strip(), item[1].strip())
        text, label, concept, name, cased, blocks = Term(*item)
        return Term(
            text.strip(), label.strip(), as_text(concept) or None, as_text(name) or None, cased, blocks
        )
    except (TypeError, AttributeError, LookupError):
        raise LexspanError(
            f"Term {number} is {item!r}. Give strings as (term, label), with an id and a name if any."
        ) from None


def _label_and_path(source: StrPath) -> tuple[str, Path]:
    if isinstance(source, str) and "=" in source and not _exists(source):
        label, _, path = source.partition("=")
        if path and (_exists(path) or not re.search(r"[/\\]", label)):
            return label.strip(), _at_home(path)
    if not os.fspath(source):
        raise LexspanError("The term list's path is empty. Name a file or a folder.")
    return "", _at_home(source)


def _at_home(path: StrPath) -> Path:
    """Neither Python nor, after an = sign, a shell expands a ~."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (unlike Path.expanduser, it never raises)


def _path_terms(path: Path, request: Request) -> list[Term]:
    if not _exists(path) and str(path) == path.stem:
        raise LexspanError(f'There is no term list "{path}". Check the path. For names in Python, {OBJECTS}')
    rejected_before = len(request.rejected)
    if path.is_dir():
        terms = []
        for file in sorted(path.rglob("*")):
            if file.is_file() and not any(map(PASSED_OVER.fullmatch, file.relative_to(path).parts)):
                terms += file_terms(file, replace(request, fallback=Path(file.name.removesuffix(".gz")).stem))
    else:
        terms = file_terms(path, request)
    if request.labelled and not terms and len(request.rejected) == rejected_before:
        raise LexspanError(f"{path}: the term list is empty. Put one term on each line.")
    return _unify_labels(terms)


def _unify_labels(terms: list[Term]) -> list[Term]:
    """Give each label its commonest spelling: "drug" among many "Drug" is a slip, not another label."""
    usual: dict[str, str] = {}
    spellings = {}
    for label, _ in Counter([term.label for term in terms]).most_common():
        composed = unicodedata.normalize("NFC", label)  # macOS decomposes the accents in file names
        spellings[label] = usual.setdefault(composed.casefold(), composed)
    if all(as_typed == label for as_typed, label in spellings.items()):
        return terms
    return [term._replace(label=spellings[term.label]) for term in terms]
