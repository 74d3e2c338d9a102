"""spaCy's DocBin. `doc.spans["sc"]` holds every mention, and `doc.ents` those that do not overlap."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, require
from lexspan.formats import jsonl
from lexspan.formats.annotations import fitting, tags
from lexspan.formats.source import Source


def read(source: Source) -> Iterator[Document]:
    spacy = require("spacy", "spacy")
    try:
        docs = spacy.tokens.DocBin().from_bytes(b"".join(source.chunks())).get_docs(spacy.vocab.Vocab())
        for number, doc in enumerate(docs, 1):
            id, fields = json.loads(doc.user_data.get("lexspan", "[null, {}]"))
            document = source.document(doc.text, id, f"{source}, document {number}", fields)
            spans = [span for group in doc.spans.values() for span in group if span.label_]
            mentions = {
                (span.start_char, span.end_char, span.label_): span.kb_id_ for span in (*spans, *doc.ents)
            }
            for mention, concept in mentions.items():
                source.annotate(document, *mention, concept=concept)
            yield document
    except (ValueError, LookupError, TypeError, zlib.error) as error:
        raise LexspanError(f"{source}: not a readable DocBin. Save it again with DocBin.to_disk.") from error


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    spacy = require("spacy", "spacy")
    vocab = spacy.vocab.Vocab()
    docs = spacy.tokens.DocBin(["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"], store_user_data=True)
    for document in documents:
        text = fitting.holdable(document, report, "DocBin")
        tokens = tags.with_spaces(replace(document, text=text))
        doc = spacy.tokens.Doc(vocab, [text[start:end] for start, end, _ in tokens], [t[2] for t in tokens])
        spans = {id(e): doc.char_span(e.start, e.end, e.label, e.concept or "") for e in document.entities}
        doc.spans["sc"] = list(spans.values())
        doc.set_ents([spans[id(e)] for e in fitting.flat(document, None)])
        doc.user_data["lexspan"] = jsonl.dumps([document.id, document.fields]).decode()
        docs.add(doc)
    yield docs.to_bytes()
