"""spaCy's DocBin. `doc.spans["sc"]` holds every mention, and `doc.ents` those that do not overlap."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, require
from lexspan.formats import jsonl
from lexspan.formats.annotations import details, fitting, tags
from lexspan.formats.source import Source

OWN_DOCUMENT, OWN_MENTIONS = "lexspan", "lexspan_mentions"
"""Keys of `doc.user_data`, with JSON: [id, fields], and a list of [start, end, label, details]."""
EXTENSION = "._."
"""spaCy keeps `span._.name` in `doc.user_data`, under (EXTENSION, name, start, end)."""


def read(source: Source) -> Iterator[Document]:
    spacy = require("spacy", "spacy")
    try:
        docs = spacy.tokens.DocBin().from_bytes(b"".join(source.chunks())).get_docs(spacy.vocab.Vocab())
        for number, doc in enumerate(docs, 1):
            yield _document(doc, source, f"{source}, document {number}")
    except (ValueError, LookupError, TypeError, zlib.error) as error:
        raise LexspanError(f"{source}: not a readable DocBin. Save it again with DocBin.to_disk.") from error


def _document(doc: Any, source: Source, place: str) -> Document:
    id, fields = json.loads(doc.user_data.get(OWN_DOCUMENT, "[null, {}]"))
    document = source.document(doc.text, id, place, fields)
    kept = {tuple(span): own for *span, own in json.loads(doc.user_data.get(OWN_MENTIONS, "[]"))}
    spans = [span for group in doc.spans.values() for span in group if span.label_]
    concepts = {(span.start_char, span.end_char, span.label_): span.kb_id_ for span in (*spans, *doc.ents)}
    for (start, end, label), concept in concepts.items():
        named = (name for name in details.FLAG_NAMES if doc.user_data.get((EXTENSION, name, start, end)))
        own = kept.get((start, end, label), details.flags_among(named))
        source.annotate(document, start, end, label, **details.parsed(own | {"concept": concept}))
    return document


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    spacy = require("spacy", "spacy")
    vocab = spacy.vocab.Vocab()
    docs = spacy.tokens.DocBin(["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"], store_user_data=True)
    for document in documents:
        text = fitting.holdable(document, report, "DocBin")
        tokens = tags.with_spaces(replace(document, text=text))
        words = [text[start:end] for start, end, _ in tokens]
        doc = spacy.tokens.Doc(vocab, words, [has_space for _, _, has_space in tokens])
        spans = {id(e): doc.char_span(e.start, e.end, e.label, e.concept or "") for e in document.entities}
        doc.spans["sc"] = list(spans.values())
        doc.set_ents([spans[id(e)] for e in fitting.flat(document, None)])
        kept = []
        for e, own in zip(document.entities, details.of(document), strict=True):
            kept.append([e.start, e.end, e.label, own])
            doc.user_data.update({(EXTENSION, flag, e.start, e.end): True for flag in details.flags_of(e)})
        doc.user_data[OWN_DOCUMENT] = jsonl.dumps([document.id, document.fields]).decode()
        doc.user_data[OWN_MENTIONS] = jsonl.dumps(kept).decode()
        docs.add(doc)
    yield docs.to_bytes()
