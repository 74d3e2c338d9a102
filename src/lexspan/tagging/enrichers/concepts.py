"""Concept ids for mentions that are not spelled as any term is."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lexspan.documents import Entity
from lexspan.tagging.enrichers.nearest import Nearest
from lexspan.terms.matching.abbreviations import definitions, uses
from lexspan.terms.matching.spelling import is_acronym, spelling
from lexspan.terms.term import Term

_LEAST_SIMILARITY = 0.4
_IN_DOCUMENT = 0.2  # added to the similarity of a concept that the document names elsewhere
_CANDIDATES = 50
_SHORT = 5  # the most characters in an abbreviation that the document does not define
_CACHED = 100_000

# Numbers stay whole, and a hyphen counts only where it is a sign: (-)-menthol, CD4-, -20.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\s\d,.()\[\]\-‐‑–]+|(?<![^\s(])-(?=\S)|-$")
_POSSESSIVE = re.compile(r"(?<=\w{3})['’]s\b")
_SPELLINGS = [  # plurals, then British spellings; short words are left alone
    (re.compile(r"(?<=...)ies$"), "y"),
    (re.compile(r"(?<=..(?:ss|sh|ch))es$|(?<=..x)es$|(?<=..[^sui])s$"), ""),
    (re.compile(r"[ao]e(?=(?!ing$)[a-z]{3})|(?<=...)oe(?=a)"), "e"),
    (re.compile(r"(?<=...)our"), "or"),
    (re.compile(r"(?<=..[bt])re$"), "er"),
    (re.compile(r"(?<=...[iy])s(?=e$|ed$|ing$|er$|ation)"), "z"),
    (re.compile(r"ulph"), "ulf"),
]


@lru_cache(_CACHED)
def _plain(word: str) -> str:
    for pattern, form in _SPELLINGS:
        word = pattern.sub(form, word)
    return word


def _keys(name: str) -> list[str]:
    """What a name's variants share. "Anaemias, Haemolytic" is "hemolytic anemia", and "anemia hemolytic"."""
    parts = _POSSESSIVE.sub("", unicodedata.normalize("NFKC", name).casefold()).split(", ")
    parts = [" ".join(map(_plain, _WORD.findall(part))) for part in parts]
    return [" ".join(parts[::-1]), " ".join(parts)] if len(parts) > 1 else parts


def _one(terms: list[Term]) -> Term | None:
    """A preferred name beats a synonym. Concepts that still tie give no id."""
    best = [term for term in terms if term.text == term.name] or terms
    return best[0] if len({term.concept for term in best}) == 1 else None


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long.lower())
    return short[0].lower() == long[0].lower() and all(c in letters for c in short.lower() if c.isalpha())


class _Vocabulary:
    """The terms of one label. Each index is built when it is first needed."""

    def __init__(self, terms: list[Term]) -> None:
        self._terms = terms
        self.variant = lru_cache(_CACHED)(self._variant)
        self._near = lru_cache(_CACHED // 20)(self._candidates)

    @cached_property
    def _keyed(self) -> dict[str, list[Term]]:
        keyed = defaultdict(list)
        for term in self._terms:
            for key in filter(str.strip, _keys(term.text)):
                keyed[key].append(term)
        return dict(keyed)

    @cached_property
    def _index(self) -> tuple[Nearest, list[list[Term]]]:
        return Nearest(list(self._keyed)), list(self._keyed.values())

    def _variant(self, name: str) -> Term | None:
        def fits(term: Term) -> bool:  # an acronym has no variants
            return term.text == name or not any(is_acronym(spelling(s), False) for s in (term.text, name))

        return _one(list(filter(fits, self._keyed.get(_keys(name)[0], []))))

    def _candidates(self, name: str) -> list[tuple[float, Term]]:
        if not (key := _keys(name)[0].strip()) or not self._keyed:
            return []
        index, groups = self._index
        scores = index.similarities(key)
        near = np.flatnonzero(scores >= max(scores.max() - _IN_DOCUMENT, _LEAST_SIMILARITY))
        near = near[np.argsort(-scores[near], kind="stable")[:_CANDIDATES]]
        return [(round(float(scores[at]), 6), term) for at in near for term in groups[at]]

    def guesses(self, names: set[str], linked: set[Term]) -> dict[str, Term | None]:
        """`linked` has the document's mentions with ids, because a text comes back to its concepts."""
        seen, longs = {term.concept for term in linked}, sorted(t for t in linked if len(t.text) > _SHORT)
        found: dict[str, Term | None] = {}
        for name in names:
            short = name.removesuffix("s") if 1 < len(name) <= _SHORT and name.isalnum() else ""
            meant = [term for term in longs if _abbreviates(short, term.text)] if short else []
            if len({term.concept for term in meant}) == 1:
                found[name] = meant[0]
            else:
                scored = [(score + _IN_DOCUMENT * (t.concept in seen), t) for score, t in self._near(name)]
                best = max((score for score, _ in scored), default=0)
                found[name] = _one([term for score, term in scored if score == best])
        return found


class Linker:
    """Gives a mention the id of a term of its label that is the same name, differently written."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._terms = [term for term in terms if term.concept]
        by_label = defaultdict(list)
        for term in self._terms:
            by_label[term.label].append(term)
        self._vocabularies = {label: _Vocabulary(own) for label, own in by_label.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return Linker, (self._terms,)

    def link(self, text: str, entities: list[Entity], guess: bool = False) -> None:
        """Fill in the entities that have no concept. With `guess` the nearest term will do, and is marked."""
        bare = [entity for entity in entities if not entity.concept and entity.label in self._vocabularies]
        capitals = any(not text[entity.start : entity.end].islower() for entity in bare)
        shorts = _short_forms(text, entities) if capitals else []
        left: defaultdict[str, list[tuple[Entity, str]]] = defaultdict(list)
        for entity in bare:
            name = _written_out(text, entity, shorts)
            if term := self._vocabularies[entity.label].variant(name):
                entity.concept, entity.name = term.concept, term.name
            elif guess:
                left[entity.label].append((entity, name))
        for label, pairs in left.items():
            own = (e for e in entities if e.label == label and e.concept and not e.guessed)
            linked = {Term(text[e.start : e.end], label, e.concept, e.name or "") for e in own}
            guesses = self._vocabularies[label].guesses({name for _, name in pairs}, linked)
            for entity, name in pairs:
                if term := guesses[name]:
                    entity.concept, entity.name, entity.guessed = term.concept, term.name or None, True


def _short_forms(text: str, entities: list[Entity]) -> list[tuple[int, int, str]]:
    """Start, end and long form of each use of an abbreviation that the text defines."""
    starts = {entity.end: entity.start for entity in reversed(entities)}
    longs: dict[str, str] = {}
    for short, start, end in definitions(text):  # the mention may start before the letters do
        longs.setdefault(short, text[min(start, starts.get(end, start)) : end])
    found = ((start, end, longs[short]) for start, end, short in uses(text, longs))
    return sorted(found, key=lambda use: (use[0], -use[1]))


def _written_out(text: str, entity: Entity, shorts: list[tuple[int, int, str]]) -> str:
    name, reach = "", entity.start
    for start, end, long in shorts[bisect_left(shorts, (entity.start,)) : bisect_left(shorts, (entity.end,))]:
        if reach <= start and end <= entity.end:
            name += text[reach:start]
            name, reach = name if long in name else name + long, end
    return name + text[reach : entity.end]
