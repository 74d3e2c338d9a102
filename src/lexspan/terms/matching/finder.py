"""Finding a list's terms in text.

The `index` offers candidates, the `judge` says which names each one spells, and `surroundings` rules out
those that are a part of something else.
"""

import gc
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from lexspan.errors import LexspanError
from lexspan.terms.matching import surroundings
from lexspan.terms.matching.index import Candidates, Index, Offer
from lexspan.terms.matching.judge import Judge, Verdict
from lexspan.terms.matching.surroundings import Style
from lexspan.terms.term import Term
from lexspan.text.hashing import Hashes
from lexspan.text.words import MARGIN, Block, Ints, blocks

LONGEST_TERM = 4_000
_NESTED_HITS = 8  # of the terms that start at one word, only the longest so many are kept
_FEW_CANDIDATES = 8  # so few are sooner looked at one by one than sorted out in arrays
_HUGE_LIST = 50_000  # terms
_CACHED_PHRASES = 200_000


class Hit(NamedTuple):
    """A span that spells a listed name: one term for each of its labels, and none if it is excluded."""

    start: int
    end: int
    terms: tuple[Term, ...]

    @property
    def excluded(self) -> bool:
        return not self.terms

    @property
    def blocks(self) -> bool:
        """Whether nothing inside it may be tagged."""
        return isinstance(self, _Blocking)


class _Blocking(Hit):
    __slots__ = ()


BareHit = tuple[int, int, tuple[Term, ...]]
"""A `Hit`, or a plain tuple of its fields, which is made and freed in a fraction of the time."""


def as_hits(bare: Iterable[BareHit]) -> list[Hit]:
    return [hit if isinstance(hit, Hit) else Hit(*hit) for hit in bare]


def exclusions(bare: Iterable[BareHit]) -> list[Hit]:
    return as_hits([hit for hit in bare if not hit[2]])


class Taken(NamedTuple):
    """Some candidates, and the places of those that are hits."""

    candidates: Candidates
    places: list[int]


class _Reading(NamedTuple):
    """What a phrase is, as far as that follows from the phrase alone."""

    verdict: Verdict | None
    """In a text of mixed case."""
    by_style: bool = False
    """Whether the verdict may be another in a text of another style."""
    dose: int = 0
    """The length of the number at its end, if the verdict is on what stands before that."""


class Finder:
    """Finds every span that spells a listed or an excluded name, those that overlap too."""

    obstacle = staticmethod(surroundings.obstacle)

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
        self.index, self.judge = Index(names, language, self._may_match), Judge(terms, excluded, language)
        self._has_blocks = any(term.blocks for term in excluded)
        self._settled: dict[str, tuple[Term, ...]] = {}
        """The terms of the phrases that are the same wherever they stand free; none if they are nothing."""
        self._readings: dict[str, _Reading] = {}
        """Of the other phrases."""
        if len(names) >= _HUGE_LIST:
            gc.collect()  # or the collector would go through the new terms thrice during the first texts

    @cached_property
    def ambiguous(self) -> dict[str, list[str]]:
        """The terms that are listed under several labels, with those labels."""
        first: dict[str, Term] = {}
        labels: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for term in self.terms if len(self.labels) > 1 else []:
            spelled = term.text if term.cased else term.text.casefold()
            if (other := first.setdefault(spelled, term)).label != term.label:
                labels[other.text].update({other.label: None, term.label: None})
        return {text: list(found) for text, found in labels.items()}

    def hits(self, texts: list[str]) -> list[list[Hit]]:
        """Each text's hits, overlapping ones too: leftmost first, then longest."""
        found: list[list[BareHit]] = [[] for _ in texts]
        for block in blocks(texts, self.margin):
            self.collect(block, texts, found)
        return list(map(as_hits, found))

    def collect(self, block: Block, texts: list[str], found: list[list[BareHit]]) -> list[Taken]:
        """Add a block's hits to its documents', and say which of the block's candidates they are."""
        if len(self._readings) + len(self._settled) > _CACHED_PHRASES:
            self._readings, self._settled = {}, {}
        taken = [Taken(lot, self._add_hits(block, lot, texts, found)) for lot in self.index.search(block)]
        if self._has_blocks:
            for document, shift in zip(block.documents.tolist(), block.shifts.tolist(), strict=True):
                _drop_blocked(found[document], since=shift)  # the window starts there or later
        return taken

    def _add_hits(
        self, block: Block, candidates: Candidates, texts: list[str], found: list[list[BareHit]]
    ) -> list[int]:
        """Add the candidates that are hits, and return their places."""
        first, last, keys = candidates
        places, documents, starts, ends = block.locate(first, last)
        are_usual = [False] * len(places)
        if len(first) > _FEW_CANDIDATES:
            are_usual = _are_usual(block, first, last).take(places).tolist()
        settled, taken = self._settled, []
        for place, document, start, end, is_usual in zip(
            places.tolist(), documents, starts, ends, are_usual, strict=True
        ):
            text, hits = texts[document], found[document]
            if not is_usual and _is_crowded(hits, start):
                continue
            if (terms := settled.get(text[start:end])) is None:
                if hit := self._hit(text, start, end, keys[:, place], stands_free=is_usual):
                    hits.append(hit)
                    taken.append(place)
            elif terms and (is_usual or not self.obstacle(text, start, end, self.language)):
                hits.append((start, end, terms))
                taken.append(place)
        return taken

    def _hit(self, text: str, start: int, end: int, keys: Hashes, stands_free: bool) -> BareHit | None:
        """Take a close look at a candidate."""
        phrase = text[start:end]
        verdict, by_style, dose = self._readings.get(phrase) or self._read(
            phrase, self.index.names(keys.tolist())
        )
        if by_style and (style := surroundings.style(text, start, end, self.language)) is not Style.MIXED:
            verdict = self._verdict(phrase, self.index.names(keys.tolist()), style)
        end -= dose
        if verdict is None or (dose and not surroundings.is_dose(text, end)):
            return None
        if not (stands_free and phrase.isprintable()) and self.obstacle(text, start, end, self.language):
            return None
        return _Blocking(start, end, ()) if verdict.blocks else (start, end, verdict.terms)

    def _may_match(self, word: str, keys: list[int]) -> bool:
        reading = self._read(word, self.index.names(keys))
        return reading.verdict is not None or reading.by_style

    def _read(self, phrase: str, offer: Offer) -> _Reading:
        """Judge a phrase, and keep the result for the next time."""
        verdict = self._verdict(phrase, offer, Style.MIXED)
        if verdict is None and (name := surroundings.without_dose(phrase)) != phrase:
            verdict = self._verdict(name, Offer([], lambda: sorted(chain(*offer))), Style.MIXED)
            reading = _Reading(verdict, dose=len(phrase) - len(name))
        elif self._follows_style(phrase, offer, verdict):
            reading = _Reading(verdict, by_style=True)
        else:
            reading = _Reading(verdict)
            if verdict is None or (verdict.terms and phrase.isprintable()):
                self._settled[phrase] = verdict.terms if verdict else ()
                return reading
        self._readings[phrase] = reading
        return reading

    def _follows_style(self, phrase: str, offer: Offer, in_mixed_text: Verdict | None) -> bool:
        if not self.judge.heeds_style(phrase, offer, in_mixed_text):
            return False
        own_style = Style.LOWER if phrase.islower() else Style.CAPITALS
        return self._verdict(phrase, offer, own_style) != in_mixed_text

    def _verdict(self, phrase: str, offer: Offer, style: Style) -> Verdict | None:
        return self.judge.verdict(phrase, offer, style)


def _are_usual(block: Block, first: Ints, last: Ints) -> np.ndarray:
    """Whether each candidate stands between spaces and among few others, as most do."""
    are_usual = surroundings.stand_free(block, first, last)
    are_usual[_NESTED_HITS:] &= first[_NESTED_HITS:] != first[:-_NESTED_HITS]
    return are_usual


def _is_crowded(hits: list[BareHit], start: int) -> bool:
    """Whether enough longer hits start at an offset. Excluded ones do not shut out the first term."""
    return len(hits) >= _NESTED_HITS and hits[-_NESTED_HITS][0] == start and bool(hits[-1][2])


def _drop_blocked(hits: list[BareHit], since: int) -> None:
    """Remove the hits that lie inside a blocking exclusion, from an offset on."""
    first, kept, reach = bisect_left(hits, since, key=itemgetter(0)), [], 0
    for hit in hits[first:]:
        if (end := hit[1]) > reach:
            kept.append(hit)
            reach = end if isinstance(hit, _Blocking) else reach
    hits[first:] = kept
