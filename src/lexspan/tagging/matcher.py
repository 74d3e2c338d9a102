"""Tagging with a term list alone."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from lexspan.documents import Entity
from lexspan.tagging.enrichers.abbreviations import definition_at, with_abbreviations
from lexspan.terms.lists import read_terms
from lexspan.terms.matching.finder import Finder, Hit
from lexspan.terms.matching.plain import PlainFinder
from lexspan.terms.term import Term
from lexspan.text.words import batches


class Matcher:
    """Tags the terms of a list, and the abbreviations that a document defines for them.

    `terms` and `exclude` are paths or Python objects. Of terms that overlap, the leftmost wins, and then
    the longest.
    """

    _finder_class = Finder

    def __init__(self, terms: Any, exclude: Any = None, language: str = "en") -> None:
        excluded = [] if exclude is None else read_terms(exclude, labelled=False)
        self._build(read_terms(terms), excluded, language)

    @classmethod
    def of(cls, terms: list[Term], excluded: list[Term], language: str = "en") -> Self:
        """A matcher of terms that are already read. There may be none."""
        matcher = cls.__new__(cls)
        matcher._build(terms, excluded, language)
        return matcher

    def _build(self, terms: list[Term], excluded: list[Term], language: str) -> None:
        self.terms, self.excluded, self.language = terms, excluded, language
        self.finder = self._finder_class(terms, excluded, language)
        self.labels = self.finder.labels

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, (self.terms, self.excluded, self.language)

    def __call__(self, text: str) -> list[Entity]:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Tag texts lazily: one list of entities for each, in order."""
        return self.mentions(texts)

    def mentions(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """As `pipe`, without the flags for context."""
        for batch in batches(texts):
            for text, hits in zip(batch, self.hits(batch), strict=True):
                yield chosen(text, hits) if hits else []

    def hits(self, texts: list[str]) -> list[list[Hit]]:
        """Each text's hits, before any is chosen."""
        return self.finder.hits(texts)

    @property
    def ambiguous(self) -> dict[str, list[str]]:
        """The terms that are listed under several labels, with those labels."""
        return self.finder.ambiguous


class PlainMatcher(Matcher):
    """The papers' dictionary match: the same words, in any case."""

    _finder_class = PlainFinder


def chosen(text: str, hits: list[Hit]) -> list[Entity]:
    """The hits that stand, and their abbreviations."""
    entities, reach = [], 0
    defined: dict[str, tuple[Entity, bool]] = {}
    for start, end, terms in hits:
        if start >= reach and terms:
            _, label, concept, name = terms[0][:4]
            entities.append(Entity(start, end, label, text[start:end], 1 / len(terms), "list", concept, name))
            reach = end
            if definition := definition_at(text, end):
                defined.setdefault(definition.short, (entities[-1], start <= definition.start))
    if defined:
        return with_abbreviations(text, entities, defined, {hit[:2] for hit in hits if not hit.terms})
    return entities
