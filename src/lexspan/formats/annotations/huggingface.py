"""Hugging Face datasets of tokens and tags, as JSON Lines, Parquet, or the Arrow files of `save_to_disk`."""

import json
from collections.abc import Iterator
from typing import Any

from lexspan.documents import Document, Record
from lexspan.errors import LexspanError, require
from lexspan.formats import jsonl
from lexspan.formats.annotations import tags
from lexspan.formats.source import Source

TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label", "ner_tag", "ner_labels", "bio_tags")


def read(source: Source) -> Iterator[Document]:
    if source.head.lstrip().startswith(("{", "[")):
        return jsonl.read(source)
    return jsonl.documents(records(source), source)


def records(source: Source) -> Iterator[tuple[str, Record]]:
    """The rows of a Parquet or Arrow file, with names for numbered tags where its schema has them."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    plain = source.content.is_plain_file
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
    column, text_key = "tokens" if "tokens" in value else "words", source.text_keys(value)[0]
    tokens, token_tags = value[column], value.pop(key) if key else None
    if text_key not in value:
        gaps = tags.gaps(tokens, tags.by_character(tokens))
        value[text_key] = "".join(token + gap for token, gap in zip(value.pop(column), gaps, strict=True))
    elif token_tags is None:
        return jsonl.parse(value, source, place, "spans" if "spans" in value else "entities")
    document = jsonl.begin(value, source, place)
    if source.annotations:
        if token_tags is None or len(token_tags) != len(tokens):
            raise ValueError('there is not one tag for each token. Put the tags under "ner_tags".')
        spans = tags.located(tokens, document.text)
        for first, last, label in tags.chunks([_named(tag, source) for tag in token_tags]):
            (start, _), (_, end) = spans[first], spans[last]
            source.annotate(document, start, end, label)
    return document


def _named(tag: Any, source: Source) -> str:
    if isinstance(tag, str) and not tag.isdigit():
        return tag
    if str(tag) not in source.rename:
        raise LexspanError(
            f"{source}: the tag {tag} is a number, and the file gives no name for it. Save the dataset with "
            "to_parquet or save_to_disk, or name the tags: --rename 0=O --rename 1=B-Drug --rename 2=I-Drug."
        )
    return source.rename[str(tag)]
