"""A spaCy pipeline component. spaCy imports this module through an entry point."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import lexspan
from lexspan.documents import DETAILS, Entity
from lexspan.errors import LexspanError
from lexspan.files import StrPath, staged
from lexspan.terms.term import Term

_DETAILS = [key for key in DETAILS if key not in ("concept", "page")]  # the concept is the span's `kb_id_`
_CUES = "context.toml"
_MULTILINGUAL = "xx"  # spaCy's code
_KEPT: Any = [
    "HEAD",
    "DEP",
    "SENT_START",
    "ENT_IOB",
    "ENT_TYPE",
    "ENT_ID",
    "ENT_KB_ID",
    "TAG",
    "POS",
    "MORPH",
]
_INSIDE, _BEGIN = 1, 3  # spaCy's codes for ENT_IOB


@Language.factory(
    "lexspan",
    assigns=["doc.ents", "doc.spans", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
    default_config={"model": None, "terms": None, "threshold": None, "guess": False, "context": None},
)
class Component:
    """Puts every mention in `doc.spans[name]`, and the outermost in `doc.ents`."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None,
        terms: Any,
        threshold: float | None,
        guess: bool,
        context: str | None,
    ) -> None:
        if not model and not terms:
            raise LexspanError('The lexspan component needs config={"model": FOLDER} or {"terms": FILE}.')
        self.name, self.model, self.terms = name, model, terms
        self.threshold, self.guess, self.context = threshold, guess, context
        self.language = nlp.lang if nlp.lang and len(nlp.lang) == 2 and nlp.lang != _MULTILINGUAL else "en"

    # Files are read on first use: `spacy.load` builds the component from the old paths, which may be gone,
    # before it calls `from_disk`.
    @cached_property
    def tagger(self) -> Any:
        if self.model:
            return lexspan.load(self.model, self.terms, self.threshold, self.guess, context=self.context)
        return lexspan.Matcher(self.terms, language=self.language, context=self.context)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self.tagger(doc.text))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            yield from map(self._annotate, batch, self.tagger.pipe(doc.text for doc in batch))

    def _annotate(self, doc: Doc, entities: list[Entity]) -> Doc:
        doc = _split_tokens(doc, {edge for entity in entities for edge in (entity.start, entity.end)})
        spans = []
        for entity in entities:
            span = _span(doc, entity.start, entity.end, entity.label, entity.concept or "")
            span._.lexspan = {key: getattr(entity, key) for key in _DETAILS}
            spans.append(span)
        doc.spans[self.name] = spans
        taken = {index for span in spans for index in range(span.start, span.end)}
        earlier = [ent for ent in doc.ents if taken.isdisjoint(range(ent.start, ent.end))]
        doc.set_ents(filter_spans(spans) + earlier)
        return doc

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Copy the model, terms and cues into the pipeline's folder, which then needs nothing outside it."""
        if self.model:
            self.tagger.save(path)
        else:
            with staged(Path(path, "terms.json")) as file:
                file.write_bytes(orjson.dumps([tuple(term) for term in self.tagger.terms]))
        if self.context and self.tagger.context:
            with staged(Path(path, _CUES)) as file:
                file.write_text(self.tagger.context.source, encoding="utf-8", newline="")

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> "Component":
        if self.model:
            self.model, self.terms = str(path), None
        else:
            self.terms = [Term(*term) for term in orjson.loads(Path(path, "terms.json").read_bytes())]
        if self.context and Path(path, _CUES).exists():
            self.context = str(Path(path, _CUES))
        vars(self).pop("tagger", None)
        self.tagger("")  # loads it now, while the folder is sure to be there
        return self


def _split_tokens(doc: Doc, edges: set[int]) -> Doc:
    """Split the tokens that an offset falls inside, since a spaCy span holds only whole tokens.

    This builds a new Doc: spaCy's retokenizer passes over the whole text for each split, and leaves
    `doc.spans` on the wrong tokens.
    """
    words, spaces, sources = [], [], []
    for token in doc:
        inner = (n for n in range(1, len(token)) if token.idx + n in edges)
        for start, end in pairwise([0, *inner, len(token)]):
            words.append(token.text[start:end])
            spaces.append(end == len(token) and bool(token.whitespace_))
            sources.append(token.i)
    if len(words) == len(doc):
        return doc
    origin, position = np.array(sources), np.arange(len(words))
    values = doc.to_array(_KEPT).view(np.int64)[origin]
    head, dep, starts, iob = values.T[:4]
    later = np.diff(origin, prepend=-1) == 0  # the parts after a token's first, which depend on that one
    head[:] = np.where(dep != 0, np.searchsorted(origin, origin + head * ~later) - position, 0)
    starts[later & (starts == 1)] = -1
    iob[later & (iob == _BEGIN)] = _INSIDE
    new = Doc(doc.vocab, words, spaces, user_data=doc.user_data).from_array(_KEPT, values.view(np.uint64))
    for name in ("cats", "user_hooks", "user_span_hooks", "user_token_hooks", "_context"):
        setattr(new, name, getattr(doc, name))
    if doc.tensor.size:
        new.tensor = doc.tensor[origin]
    for old, token in zip(sources, new, strict=True):
        if len(token) == len(doc[old]):  # a whole token keeps its lemma and norm, which do not fit its parts
            token.lemma, token.norm_ = doc[old].lemma, doc[old].norm_
        elif doc[old].lemma:
            token.lemma = token.orth
    for key, group in doc.spans.items():
        new.spans[key] = [_span(new, s.start_char, s.end_char, s.label_, s.kb_id_, s.id_) for s in group]
        new.spans[key].attrs = group.attrs
    return new


def _span(doc: Doc, start: int, end: int, label: str, concept: str, id: str = "") -> Span:
    span = doc.char_span(start, end, label, concept, span_id=id)
    assert span is not None  # its edges are those of tokens
    return span


if not Span.has_extension("lexspan"):
    Span.set_extension("lexspan", default=None)
