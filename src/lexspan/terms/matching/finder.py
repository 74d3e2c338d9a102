"""Finding a list's terms in text."""

from collections import defaultdict
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from lexspan.errors import LexspanError
from lexspan.terms.matching.index import Index
from lexspan.terms.matching.spelling import crosses_paragraphs, distance, spelling
from lexspan.terms.term import Term
from lexspan.text.words import MARGIN, Block, Ints, blocks

LONGEST_TERM = 4_000
_CACHED_PHRASES = 200_000


class Hit(NamedTuple):
    """A span that spells a listed name: one term for each of its labels, and none if it is excluded."""

    start: int
    end: int
    terms: tuple[Term, ...]

    @property
    def excluded(self) -> bool:
        return not self.terms


class Finder:
    """Finds every span that spells a listed or an excluded name, those that overlap too."""

    def __init__(self, terms: list[Term], excluded: list[Term], language: str = "en") -> None:
        self.terms, self.excluded, self.language = terms, excluded, language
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
