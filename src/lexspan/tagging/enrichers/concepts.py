"""Concepts for the mentions that are not spelled as any term is."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from lexspan.documents import Entity
from lexspan.model.meanings import Meanings
from lexspan.tagging.batch import Batch
from lexspan.tagging.enrichers.abbreviations import written_out
from lexspan.tagging.enrichers.guesses import Guess, Guesser, concept_of, preferred_name
from lexspan.tagging.enrichers.resemblance import abbreviates
from lexspan.terms.term import Term, one_concept
from lexspan.text.names import is_acronym, name_key

LONGEST_SHORT_FORM = 5
"""The most characters in an abbreviation that the document does not define."""
SHORT_FORM_CONFIDENCE = 0.7
OPENING, CLOSINGS = re.compile(r" ?[(\[]"), (")", "]", ",", ";")
_CACHED_NAMES = 100_000


class _Variants:
    """The terms of one label that have an id or a preferred name, by what their variants share."""

    def __init__(self, terms: list[Term], language: str) -> None:
        self._language = language
        self._by_key: dict[str, list[Term]] = {}
        for term in terms:
            for key in filter(str.strip, self._keys(term.text)):
                self._by_key.setdefault(key, []).append(term)
        self.fitting = lru_cache(_CACHED_NAMES)(self._fitting)

    def _keys(self, name: str) -> list[str]:
        """An index's "Anemia, Hemolytic" is "hemolytic anemia" first, and then "anemia hemolytic"."""
        parts = name.split(", ")
        orders = [parts[::-1], parts] if len(parts) > 1 else [parts]
        return [name_key(" ".join(order), self._language) for order in orders]

    def _fitting(self, name: str) -> list[Term]:
        """The terms that are the same name. An acronym has no variants, and nor has a cased term."""
        return [
            term
            for term in self._by_key.get(self._keys(name)[0], [])
            if term.text == name or not (term.cased or is_acronym(term.text) or is_acronym(name))
        ]


class Linker:
    """Gives a mention the concept of a term of its label that is the same name, differently written.

    With `guess`, the likeliest concept will do, and is marked. `files` are the model's, for its meanings.
    Each index is built when it is first needed.
    """

    def __init__(
        self,
        terms: Iterable[Term],
        files: Mapping[str, bytes] | None = None,
        language: str = "en",
        guess: bool = False,
    ) -> None:
        self._terms, self._files, self._language, self._guess = list(terms), files or {}, language, guess
        self._by_label: dict[str, list[Term]] = defaultdict(list)
        for term in self._terms:
            self._by_label[term.label].append(term)
        self._linked_labels = {term.label for term in self._terms if term.concept or term.name}
        self._variants = lru_cache(None)(self._variants_of)
        self.guesser = lru_cache(None)(self._guesser_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return Linker, (self._terms, self._files, self._language, self._guess)

    def _variants_of(self, label: str) -> _Variants:
        return _Variants([t for t in self._by_label.get(label, []) if t.concept or t.name], self._language)

    def _guesser_of(self, label: str) -> Guesser:
        return Guesser(self._by_label.get(label, []), self.meanings)

    @cached_property
    def meanings(self) -> Meanings | None:
        return Meanings.unpack(self._files)

    def __call__(self, batch: Batch) -> None:
        if self._linked_labels or self._guess:
            for draft in batch.drafts:
                self.link(draft.text, draft.entities)

    def link(self, text: str, entities: list[Entity]) -> None:
        """Fill in the entities that have no concept."""
        labels = self._by_label if self._guess else self._linked_labels
        bare = [one for one in entities if one.label in labels and not (one.concept or one.name)]
        if not bare:
            return
        left = []
        for entity, name in zip(bare, written_out(text, entities, bare), strict=True):
            fitting = self._variants(entity.label).fitting(name)
            if term := _agreed(fitting):
                entity.concept, entity.name = term.concept, term.name
            elif self._guess and (fitting or entity.source != "list"):  # else it is a concept of its own
                left.append((entity, name))
        if left:
            self._guess_all(text, entities, left)

    def _guess_all(self, text: str, entities: list[Entity], left: list[tuple[Entity, str]]) -> None:
        for label in {entity.label for entity, _ in left}:
            own = [entity for entity in entities if entity.label == label]
            unlinked = [(entity, name) for entity, name in left if entity.label == label]
            named = [
                one for one in own if (one.concept or one.name or one.source == "list") and not one.guessed
            ]
            terms = list(dict.fromkeys(Term(text[e.start : e.end], label, e.concept, e.name) for e in named))
            nearby, glossed = set(map(concept_of, terms)), _glossed(text, own)
            guesses: dict[str, Guess | None] = {}
            for entity, name in unlinked:
                if name not in guesses:
                    meant = glossed.get(name, name)
                    guesses[name] = _as_short_form(meant, terms) or self.propose(meant, label, nearby)
                if guess := guesses[name]:
                    entity.concept, entity.name, entity.guessed = guess.concept, guess.name, True

    def propose(self, name: str, label: str, nearby: Collection[str] = ()) -> Guess | None:
        """The concept of a label that a phrase means, or None if none fits."""
        if term := _agreed(self._variants(label).fitting(name)):
            return Guess(term.concept, preferred_name(term), 1.0)
        return self.guesser(label).guess(name, nearby)


def _agreed(terms: list[Term]) -> Term | None:
    """The term that stands for several, unless their concepts tie."""
    term = one_concept(terms) if terms else None
    return term if term and (term.concept or term.name) else None


def _as_short_form(name: str, named: Iterable[Term]) -> Guess | None:
    """The one concept of the document that a name may abbreviate, as "PB" does beside "phenobarbital"."""
    if not (1 < len(name) <= LONGEST_SHORT_FORM and name.isalnum() and is_acronym(name)):
        return None
    short = name.removesuffix("s")
    meant = [term for term in named if len(term.text) > LONGEST_SHORT_FORM and abbreviates(short, term.text)]
    if len(set(map(concept_of, meant))) != 1:
        return None
    return Guess(meant[0].concept, preferred_name(meant[0]), SHORT_FORM_CONFIDENCE)


def _glossed(text: str, entities: list[Entity]) -> dict[str, str]:
    """The mention before each short one in brackets. "estradiol (E2)" defines E2, whatever its letters."""
    glossed: dict[str, str] = {}
    for first, second in pairwise(entities):
        short = text[second.start : second.end]
        is_gloss = OPENING.fullmatch(text, first.end, second.start) and text.startswith(CLOSINGS, second.end)
        if is_gloss and not short.islower() and " " not in short:
            glossed.setdefault(short, text[first.start : first.end])
    return glossed
