"""Turning the arguments of `train`, which are paths or Python objects, into documents and settings."""

import dataclasses
import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from lexspan import formats
from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError, Report
from lexspan.text.words import refuse_keyed

Settings = TypeVar("Settings")
_INSPECTED = 100  # the first items of a list, among which paths are sought


def documents(source: Any, annotated: bool, report: Report) -> Iterator[Document]:
    """From a path, or from an iterable of paths, strings, records or documents.

    Within an iterable of raw text, a string is always a text.
    """
    refuse_keyed(source)
    items = iter([Path(source)] if isinstance(source, str | os.PathLike) else source)
    first = list(islice(items, _INSPECTED))
    if not annotated:
        _refuse_names_of_files(first)
    for number, item in enumerate(chain(first, items), 1):
        if isinstance(item, os.PathLike) or (isinstance(item, str) and annotated):
            yield from formats.read(item, annotations=annotated, report=report)
        elif isinstance(item, Document):
            yield item
        elif isinstance(item, str):
            yield Document(item)
        else:
            yield _document(item, annotated, f"{'Annotated document' if annotated else 'Text'} {number}")


def _refuse_names_of_files(items: list[Any]) -> None:
    """What `glob` returns would otherwise be learned from in place of the files."""
    strings = [item for item in items if isinstance(item, str)]
    paths = [text for text in strings if re.search(r"\w[./\\]|[/\\]\w", text[:1000]) and os.path.exists(text)]  # noqa: PTH110 (it never raises)
    if paths and 2 * len(paths) >= len(strings):
        raise LexspanError(
            f'Strings in a list of texts are the texts themselves, but these name files ("{paths[0]}"). '
            "Pass pathlib.Path objects to read the files."
        )


def _document(item: Any, annotated: bool, place: str) -> Document:
    try:
        text, spans = (
            (item["text"], item["entities"] if annotated else ()) if isinstance(item, Mapping) else item
        )
        entities = [_entity(span) for span in (spans["entities"] if isinstance(spans, Mapping) else spans)]
        if isinstance(text, str):
            return Document(text, entities=entities, place=place)
    except (TypeError, ValueError, LookupError):
        pass
    wanted = (
        '{"text": ..., "entities": [{"start": ..., "end": ..., "label": ...}]}' if annotated else "a string"
    )
    raise LexspanError(f"{place} is {item!r:.80}. Give {wanted}.")


def _entity(span: Any) -> Entity:
    if isinstance(span, Entity):
        return span
    start, end, label = (span["start"], span["end"], span["label"]) if isinstance(span, Mapping) else span
    return Entity(int(start), int(end), str(label))


class TextDigest:
    """The hash and the size of all the raw text, by which a review knows whether it was given the same."""

    def __init__(self) -> None:
        self._hash, self._characters = hashlib.sha256(), 0

    def passing(self, texts: Iterable[str]) -> Iterator[str]:
        """The texts, each added as it passes."""
        for text in texts:
            if text.strip():
                self._hash.update(ascii(text).encode())
                self._characters += len(text)
            yield text

    def record(self) -> dict[str, Any]:
        return {"sha256": self._hash.hexdigest(), "characters": self._characters}


def fingerprint(contents: Iterable[object]) -> dict[str, Any]:
    digest = hashlib.sha256()
    for item in contents:
        digest.update(ascii(item).encode())
    return {"sha256": digest.hexdigest()}


def file_names(role: str, source: Any) -> str:
    """An input's files, without their folders."""
    items = source if isinstance(source, list | tuple) else [source]
    # In a list of texts or names, a string is the user's text, which the record must not keep.
    files = isinstance(source, str) or role in ("terms", "annotations")
    paths = [one for one in items[:50] if isinstance(one, os.PathLike) or (files and isinstance(one, str))]
    name = source.name if isinstance(source, Named) else ""
    name = name or ", ".join(Path(path).name for path in paths) or "(Python objects)"
    return name.encode("utf-8", "replace").decode()


@dataclasses.dataclass
class Named:
    """Objects that were read from files, with those files' names for the model's record."""

    items: Iterable[Any]
    paths: Iterable[str]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)

    @property
    def name(self) -> str:
        return ", ".join(Path(path).name for path in self.paths)


def changed_settings(kind: type[Settings], changes: Mapping[str, Any], recipe: str) -> Settings:
    """A recipe's `Settings`, with changes that may be strings from the command line."""
    defaults, values = vars(kind()), {}
    for key, value in changes.items():
        if key not in defaults:
            raise LexspanError(f'The {recipe} recipe has no setting "{key}". It has {", ".join(defaults)}.')
        wanted = type(defaults[key])
        try:
            if wanted is bool:
                values[key] = {"true": True, "false": False}[str(value).lower()]
            else:
                values[key] = wanted(str(value))
            if wanted in (int, float) and not 0 <= values[key] < math.inf:
                raise ValueError
        except (ValueError, KeyError):
            advice = {bool: "true or false", int: "a whole number from 0 up"}.get(
                wanted, "a number from 0 up"
            )
            raise LexspanError(f'The setting {key} is "{value}". Give {advice}.') from None
    return kind(**values)
