"""Turning the arguments of `train`, which are paths or Python objects, into documents and settings."""

import dataclasses
import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from lexspan import formats
from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError, Report
from lexspan.text.words import refuse_keyed


def documents(source: Any, annotated: bool, report: Report) -> Iterator[Document]:
    """From a path, or from an iterable of paths, strings, records or documents."""
    refuse_keyed(source)
    items = [Path(source)] if isinstance(source, str | os.PathLike) else () if source is None else source
    for number, item in enumerate(as_paths(items), 1):
        if isinstance(item, os.PathLike) or (isinstance(item, str) and annotated):
            yield from formats.read(item, annotations=annotated, report=report)
        elif isinstance(item, Document):
            yield item
        elif isinstance(item, str):
            yield Document(item)
        else:
            yield _document(item, annotated, f"{'Annotated document' if annotated else 'Text'} {number}")


def as_paths(items: Any) -> Any:
    """Strings in a list are texts or names, unless half or more are the paths of files or folders."""
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return items
    sample = [item for item in items[:100] if re.search(r"\w[./\\]|[/\\]\w", item[:1000])]
    found = sum(map(os.path.exists, sample))
    return list(map(Path, items)) if found and 2 * found >= len(items[:100]) else items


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


def fingerprint(role: str, source: Any, contents: Iterable[object]) -> dict[str, str]:
    """An input's name, without its folders, and a hash of what was learned from."""
    items = as_paths(source) if isinstance(source, list | tuple) else [source]
    # In a list of texts or names, a string is the user's text, which the record must not keep.
    files = isinstance(source, str) or role in ("terms", "annotations")
    paths = [one for one in items[:50] if isinstance(one, os.PathLike) or (files and isinstance(one, str))]
    digest = hashlib.sha256()
    for item in contents:
        digest.update(ascii(item).encode())
    name = source.name if isinstance(source, Named) else ""
    name = name or ", ".join(Path(path).name for path in paths) or "(Python objects)"
    return {"role": role, "name": name.encode("utf-8", "replace").decode(), "sha256": digest.hexdigest()}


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


def settings(kind: Any, changes: Mapping[str, Any], recipe: str) -> Any:
    """A recipe's `Settings`, with changes that may be strings from the command line."""
    defaults, values = dataclasses.asdict(kind()), {}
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
