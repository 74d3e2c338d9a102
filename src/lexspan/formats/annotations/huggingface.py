"""Hugging Face datasets of tokens and tags, as JSON Lines, Parquet, or the Arrow files of `save_to_disk`."""

import json
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from lexspan.documents import Document
from lexspan.errors import LexspanError, require
from lexspan.formats import jsonl
from lexspan.formats.annotations import tags as tagged
from lexspan.formats.jsonl import Record
from lexspan.formats.source import Source

TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label")


def read(source: Source) -> Iterator[Document]:
    if source.head.lstrip().startswith(("{", "[")):
        return jsonl.read(source)
    return jsonl.documents(records(source), source)


def records(source: Source) -> Iterator[tuple[str, Record]]:
    """The rows of a Parquet or Arrow file, with names for numbered tags where its schema has them."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    plain = source.path.is_file() and source.path.suffix.lower() != ".gz"
    try:
        with (
            arrow.OSFile(str(source.path)) if plain else arrow.BufferReader(b"".join(source.chunks())) as file
        ):
            if source.head.startswith("PAR1"):
                table = parquet.ParquetFile(file)
                schema, batches = table.schema_arrow, table.iter_batches(256)
            else:
                batches = arrow.ipc.open_stream(file)
                schema = batches.schema
            info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
            names = {key: found for key in TAG_KEYS if (found := _names(info, key))}
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                for key in names:
                    row[key] = row[key] and [names[key].get(tag, tag) for tag in row[key]]
                yield f"{source}, row {number}", row
    except (arrow.ArrowException, OSError, ValueError) as error:
        raise LexspanError(
            f"{source}: not readable as Parquet or Arrow ({error}). Export it again."
        ) from error


def _names(info: Record, key: str) -> dict[int, str]:
    feature = info.get("features", {}).get(key) or {}
    inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
    return dict(enumerate(inner.get("names", ())))


def parse(value: Record, source: Source, place: str) -> Document:
    key = next((key for key in TAG_KEYS if isinstance(value.get(key), list)), None)
    column, text_key = "tokens" if "tokens" in value else "words", source.text_field or "text"
    tokens, tags = value[column], value.pop(key) if key else None
    if text_key not in value:
        gaps = tagged.gaps(tokens, tagged.by_character(tokens))
        value[text_key] = "".join(token + gap for token, gap in zip(value.pop(column), gaps, strict=True))
    elif tags is None:
        return jsonl.parse(value, source, place)
    document = jsonl.begin(value, source, place)
    if source.annotations:
        if tags is None or len(tags) != len(tokens):
            raise ValueError('there is not one tag for each token. Put the tags under "ner_tags".')
        ends = list(accumulate(tokens, lambda at, token: _after(document.text, token, at), initial=0))[1:]
        for first, last, label in tagged.chunks([_named(tag, source) for tag in tags]):
            source.annotate(document, ends[first] - len(tokens[first]), ends[last], label)
    return document


def _after(text: str, token: str, at: int) -> int:
    if (start := text.find(token, at)) < 0:
        raise ValueError(f"the token {token!r:.60} is not in the text. Correct it, or remove the text.")
    return start + len(token)


def _named(tag: Any, source: Source) -> str:
    if isinstance(tag, str) and not tag.isdigit():
        return tag
    if str(tag) not in source.rename:
        raise LexspanError(
            f"{source}: the tag {tag} is a number, and the file gives no name for it. Save the dataset with "
            "to_parquet or save_to_disk, or name the tags: --rename 0=O --rename 1=B-Drug --rename 2=I-Drug."
        )
    return source.rename[str(tag)]
