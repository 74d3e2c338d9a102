"""A spaCy pipeline component. spaCy imports this module through an entry point."""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import orjson
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import lexspan
from lexspan.documents import Entity
from lexspan.errors import LexspanError
from lexspan.files import StrPath, staged
from lexspan.terms.lists import read_terms

_DETAILS = ("score", "source", "name", "guessed")
_INHERITED = ("TAG", "POS", "DEP", "ENT_TYPE", "ENT_ID", "ENT_KB_ID")


@Language.factory(
    "lexspan",
    assigns=["doc.ents", "doc.spans", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
    default_config={"model": None, "terms": None, "threshold": None, "guess": False},
)
class Component:
    """Puts every mention in `doc.spans[name]`, and the outermost in `doc.ents`."""

    def __init__(
        self, nlp: Language, name: str, model: str | None, terms: Any, threshold: float | None, guess: bool
    ) -> None:
        if not model and not terms:
            raise LexspanError('The lexspan component needs config={"model": FOLDER} or {"terms": FILE}.')
        self.name, self.model, self.source = name, model, terms
        self.threshold, self.guess = threshold, guess

    # Files are read on first use: `spacy.load` builds the component from the old paths, which may be gone,
    # before it calls `from_disk`.
    @cached_property
    def terms(self) -> list[Any] | None:
        return read_terms(self.source) if self.source else None

    @cached_property
    def tagger(self) -> Any:
        if self.model:
            return lexspan.load(self.model, terms=self.terms, threshold=self.threshold, guess=self.guess)
        return lexspan.Matcher(self.terms)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.tagger(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotate, batch, self.tagger.pipe(doc.text for doc in batch))

    def _annotate(self, doc: Doc, entities: list[Entity]) -> Doc:
        _split_tokens(doc, {edge for entity in entities for edge in (entity.start, entity.end)})
        spans = []
        for entity in entities:
            span = doc.char_span(entity.start, entity.end, entity.label, entity.concept or "")
            span._.lexspan = {key: getattr(entity, key) for key in _DETAILS}
            spans.append(span)
        doc.spans[self.name] = spans
        taken = {index for span in spans for index in range(span.start, span.end)}
        earlier = [ent for ent in doc.ents if taken.isdisjoint(range(ent.start, ent.end))]
        doc.set_ents(filter_spans(spans) + earlier)
        return doc

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model and the terms into the pipeline's folder, which then needs nothing outside it."""
        with staged(path) as folder:
            folder.mkdir()
            (folder / "terms.json").write_bytes(orjson.dumps([tuple(term) for term in self.terms or []]))
            if self.model:
                shutil.copytree(self.model, folder / "model")

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> "Component":
        self.source = [tuple(term) for term in orjson.loads(Path(path, "terms.json").read_bytes())]
        self.model = self.model and str(Path(path, "model").resolve())
        for stale in ("terms", "tagger"):
            vars(self).pop(stale, None)
        self.tagger("")  # loads it now, while the folder is sure to be there
        return self


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """Split the tokens that an offset falls inside, since a spaCy span holds only whole tokens."""
    cuts = {}
    for token in doc if edges else ():
        if inner := [n for n in range(1, len(token)) if token.idx + n in edges]:
            cuts[token.i] = [token.text[a:b] for a, b in pairwise([0, *inner, len(token)])]
    if not cuts:
        return
    # Splitting moves the tokens under other components' spans, and gives new tokens their neighbours' values.
    groups = {
        key: (group.attrs, [(s.start_char, s.end_char, s.label, s.kb_id, s.id) for s in group])
        for key, group in doc.spans.items()
    }
    values = doc.to_array([*_INHERITED, "SENT_START"]).tolist()
    with doc.retokenize() as retokenizer:
        for index, pieces in cuts.items():
            token, (*inherited, starts), more = doc[index], values[index], len(pieces) - 1
            attrs = {key: [value] * len(pieces) for key, value in zip(_INHERITED, inherited, strict=True)}
            attrs |= {"SENT_START": [starts] + [0] * more, "MORPH": [str(token.morph)] * len(pieces)}
            heads = [(token.head, 0)] + [(token, 0 if token.dep else n + 1) for n in range(more)]
            retokenizer.split(token, pieces, heads, attrs)
    for key, (attributes, spans) in groups.items():
        doc.spans[key] = [doc.char_span(*span, span_id=span_id) for *span, span_id in spans]
        doc.spans[key].attrs = attributes


if not Span.has_extension("lexspan"):
    Span.set_extension("lexspan", default=None)
