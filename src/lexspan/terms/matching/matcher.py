"""Finding a list's terms in text."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from lexspan.documents import Entity
from lexspan.errors import LexspanError
from lexspan.terms.lists import read_terms
from lexspan.terms.matching.abbreviations import definition_at, uses
from lexspan.terms.matching.index import Index
from lexspan.terms.matching.spelling import crosses_paragraphs, distance, spelling
from lexspan.terms.term import Term
from lexspan.text.words import MARGIN, Block, Ints, batches, blocks

LONGEST_TERM = 4_000
_CACHED_PHRASES = 200_000


class Hit(NamedTuple):
    """A span that spells a listed name: one term for each of its labels, and none if it is excluded."""

    start: int
    end: int
    terms: tuple[Term, ...]


class Matcher:
    """Tags the terms of a list, and the abbreviations that a document defines for them.

    `terms` and `exclude` are paths or Python objects. Of terms that overlap, the leftmost wins, and then
    the longest.
    """

    def __init__(self, terms: Any, exclude: Any = None) -> None:
        self._build(read_terms(terms), [] if exclude is None else read_terms(exclude, labelled=False))

    @classmethod
    def of(cls, terms: list[Term], excluded: list[Term]) -> "Matcher":
        """A matcher of terms that are already read. There may be none."""
        matcher = cls.__new__(cls)
        matcher._build(terms, excluded)
        return matcher

    def _build(self, terms: list[Term], excluded: list[Term]) -> None:
        self.terms, self.excluded = terms, excluded
        self.labels = sorted({term.label for term in terms})
        names = [term.text for term in chain(terms, excluded)]
        if (longest := max(map(len, names), default=0)) > LONGEST_TERM:
            raise LexspanError(
                f"The term {max(names, key=len)[:40]!r}... has {longest:,} characters, and the limit is "
                f"{LONGEST_TERM:,}. Check that the list has one term on each line."
            )
        self.margin = max(MARGIN, 4 * longest)
        self._index = Index(names)
        self._resolved: dict[str, tuple[Term, ...] | None] = {}
        self._shouted: dict[str, bool] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Matcher.of, (self.terms, self.excluded)

    def __call__(self, text: str) -> list[Entity]:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """Tag texts lazily: one list of entities for each, in order."""
        for batch in batches(texts):
            for text, hits in zip(batch, self.hits(batch), strict=True):
                yield chosen(text, hits) if hits else []

    @cached_property
    def ambiguous(self) -> dict[str, list[str]]:
        """The terms that are listed under several labels, with those labels."""
        first: dict[str, Term] = {}
        labels: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for term in self.terms if len(self.labels) > 1 else []:
            if (other := first.setdefault(term.text.casefold(), term)).label != term.label:
                labels[other.text].update({other.label: None, term.label: None})
        return {text: list(found) for text, found in labels.items()}

    def hits(self, texts: list[str]) -> list[list[Hit]]:
        """Each text's hits, overlapping ones too: leftmost first, then longest."""
        found: list[list[Hit]] = [[] for _ in texts]
        for block in blocks(texts, self.margin):
            self.collect(block, texts, found)
        return found

    def collect(self, block: Block, texts: list[str], found: list[list[Hit]]) -> tuple[Ints, Ints]:
        """Add a block's hits to its documents'. Return the first and last words of all that it tried."""
        first, last, entries = self._index.search(block)
        if not len(first):
            return first, last
        kept, documents, starts, ends = block.locate(first, last)
        if len(self._resolved) > _CACHED_PHRASES:
            self._resolved = {}
        resolved = self._resolved
        for entry, document, start, end in zip(entries[kept].tolist(), documents, starts, ends, strict=True):
            phrase = texts[document][start:end]
            if phrase not in resolved:
                resolved[phrase] = self._resolve(phrase, entry)
            if (terms := resolved[phrase]) is not None:
                found[document].append(tuple.__new__(Hit, (start, end, terms)))  # a third of Hit()'s cost
        return first, last

    def _resolve(self, phrase: str, entry: int) -> tuple[Term, ...] | None:
        """The closest term of each label that a phrase spells; None if it spells none."""
        numbers, listed = self._index.names(entry), len(self.terms)
        if crosses_paragraphs(phrase):
            return None
        if numbers[-1] < listed and len({self.terms[number][1:] for number in numbers}) == 1:
            for number in numbers:  # all mean the same, so the usual spellings need no closer look
                term = self.terms[number]
                no_acronym = len(phrase) > 10 or (len(phrase) > 3 and term.text[1:].islower())
                if phrase == term.text or (no_acronym and phrase.lower() == term.text.lower()):
                    return (term,)
        spelled, fits = spelling(phrase), []
        for number in numbers:
            term = self.terms[number] if number < listed else self.excluded[number - listed]
            shouted = term.text.isupper() and self._is_shouted(term.label, number >= listed)
            if far := distance(spelling(term.text), spelled, shouted):
                fits.append((far[:3], number < listed, far[3], number, term))
        if not fits:
            return None
        fits.sort()
        if not fits[0][1]:
            return ()
        by_label = defaultdict(list)
        for fit in fits:
            if fit[0] == fits[0][0]:
                by_label[fit[-1].label].append(fit[-1])
        return tuple(map(_one_concept, by_label.values()))

    def _is_shouted(self, label: str, excluded: bool) -> bool:
        """Whether a label's terms are ordinary names typed in capitals, not acronyms."""
        key = f"{excluded} {label}"
        if key not in self._shouted:
            own = (term.text for term in (self.excluded if excluded else self.terms) if term.label == label)
            names = [name for name in islice(own, 1000) if name.upper() != name.lower()]
            # Five letters may yet be an acronym, so one such name is only half a sign.
            wordy = sum(
                min(len(name) - 4, 2) / 2 for name in names if name[4:] and name.replace(" ", "").isalpha()
            )
            capitals = sum(map(str.isupper, names)) >= 0.9 * len(names)
            self._shouted[key] = capitals and wordy >= max(len(names) / 8, 1)
        return self._shouted[key]


def _one_concept(terms: list[Term]) -> Term:
    """One term for several that fit alike. A preferred name beats a synonym; otherwise a tie has no id."""
    known = [term for term in terms if term.concept]
    preferred = [term for term in known if term.name and term.name.casefold() == term.text.casefold()]
    best = preferred or known or terms
    return best[0] if len({term.concept for term in best}) == 1 else Term(best[0].text, best[0].label)


def chosen(text: str, hits: list[Hit]) -> list[Entity]:
    """The hits that stand, and their abbreviations."""
    entities, reach = [], 0
    defined: dict[str, tuple[Entity, bool]] = {}
    for start, end, terms in hits:
        if start >= reach and terms:
            _, label, concept, name = terms[0]
            entities.append(Entity(start, end, label, text[start:end], 1 / len(terms), "list", concept, name))
            reach = end
            if definition := definition_at(text, end):
                defined.setdefault(definition.short, (entities[-1], start <= definition.start))
    if defined:
        return with_abbreviations(text, entities, defined, {hit[:2] for hit in hits if not hit.terms})
    return entities


def with_abbreviations(
    text: str, entities: list[Entity], defined: dict[str, tuple[Entity, bool]], excluded: set[tuple[int, int]]
) -> list[Entity]:
    """Give each short form, throughout the text, the label of the mention that ends its long form.

    `defined` holds that mention, and whether it is the whole long form: only then is the concept the same.
    """
    added = []
    for start, end, short in uses(text, defined):
        if (start, end) not in excluded:
            long, whole = defined[short]
            concept = (long.concept, long.name) if whole else (None, None)
            added.append(
                Entity(start, end, long.label, text[start:end], long.score, "abbreviation", *concept)
            )
    added.sort(key=lambda entity: (entity.start, -entity.end))
    kept: list[Entity] = []
    starts, reach = [entity.start for entity in entities], 0
    for short_form in added:
        at = bisect_left(starts, short_form.end) - 1
        other = entities[at] if at >= 0 and entities[at].end > short_form.start else None
        if other is None and short_form.start >= reach:
            kept.append(short_form)
            reach = short_form.end
        elif other and (other.start, other.end) == (short_form.start, short_form.end):
            agrees = (other.source, other.label, other.concept) == (
                "list",
                short_form.label,
                short_form.concept,
            )
            entities[at] = other if agrees else short_form  # the document's definition overrules the list's
    return sorted(entities + kept, key=lambda entity: (entity.start, -entity.end))
