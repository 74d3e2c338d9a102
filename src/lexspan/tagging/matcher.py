"""Tagging with a term list alone."""

from typing import Any, Self

from lexspan.collector import in_bulk
from lexspan.documents import Entity
from lexspan.tagging.batch import Batch, Draft, Enricher
from lexspan.tagging.enrichers.abbreviations import Abbreviations
from lexspan.tagging.enrichers.context import OFF, Context, ContextChoice
from lexspan.tagging.pipeline import Pipeline
from lexspan.terms.lists import read_lists
from lexspan.terms.matching.finder import BareHit, Finder, Hit
from lexspan.terms.matching.plain import PlainFinder
from lexspan.terms.term import Term
from lexspan.text.language import language_code
from lexspan.text.words import BLOCK

CERTAIN = 1.0  # the score of a term with one label. Several labels share it


class Matcher(Pipeline):
    """Tags the terms of a list, and the abbreviations that a document defines for them.

    `terms` and `exclude` are paths or Python objects. Of terms that overlap, the leftmost wins, and then
    the longest.
    """

    block_size = 2 * BLOCK  # without a network, a block takes little memory
    _finder_class = Finder

    @in_bulk()
    def __init__(
        self, terms: Any, exclude: Any = None, language: str = "en", context: ContextChoice = None
    ) -> None:
        language = language_code(language)
        listed, excluded = read_lists([] if terms is None else terms, exclude, language=language)
        self._build(listed, excluded, language, context)

    @classmethod
    def of(
        cls, terms: list[Term], excluded: list[Term], language: str = "en", context: ContextChoice = None
    ) -> Self:
        """A matcher of terms that are already read. There may be none."""
        matcher = cls.__new__(cls)
        matcher._build(terms, excluded, language, context)
        return matcher

    def _build(self, terms: list[Term], excluded: list[Term], language: str, context: ContextChoice) -> None:
        self.terms, self.excluded, self.language = terms, excluded, language
        self.context = Context.chosen(context, language)
        self.finder = self._finder_class(terms, excluded, language)
        self.labels = self.finder.labels

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).of, (self.terms, self.excluded, self.language, self.context or OFF)

    def find(self, batch: Batch) -> list[Draft]:
        hits: list[list[BareHit]] = [[] for _ in batch.texts]
        for block in batch.blocks(self.finder.margin, self.block_size):
            self.finder.collect(block, batch.texts, hits)
        return list(map(_leftmost_longest, batch.texts, hits))

    @property
    def enrichers(self) -> list[Enricher]:
        return [Abbreviations()]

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


def is_ambiguous(match: Entity) -> bool:
    """Whether a matcher's entity is a term that is listed under several labels, or a short form of one."""
    return match.score != CERTAIN


def _leftmost_longest(text: str, hits: list[BareHit]) -> Draft:
    entities, reach = [], 0
    for start, end, terms in hits:
        if start >= reach and terms:  # an exclusion has no terms
            term, score, reach = terms[0], CERTAIN / len(terms), end
            entities.append(
                Entity(start, end, term.label, text[start:end], score, "list", term.concept, term.name)
            )
    return Draft(text, entities, hits)
