"""From a network's proposals and the list's hits to one document's entities."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter

from lexspan.documents import Entity
from lexspan.tagging.batch import Batch, Draft, Proposal, is_blocked
from lexspan.terms.matching.finder import BareHit, exclusions
from lexspan.terms.matching.surroundings import is_in_link
from lexspan.terms.term import Term

THRESHOLD = 0.45
SURE = 0.95
PRIOR = 0.5  # the score of a listed term in which the network sees nothing

Candidate = tuple[float, Entity]
"""A mention that may be chosen, after its claim. Of two that overlap, the one with the higher claim wins."""


@dataclass
class Decoder:
    """Takes the likeliest spans first. The threshold changes no choice, so a higher one gives a subset."""

    labels: list[str]
    threshold: float = THRESHOLD
    nested: bool = False
    """Whether a mention may lie within another."""
    contextual: bool = True
    """Whether a short form follows the long form that the document gives it."""
    doubted: list[str] = field(default_factory=list)
    """Listed terms that seemed wrong in the training text. They get no prior, so the network decides."""
    matching: str = "full"
    """How the list is matched: "full", "plain" (the same words in any case), or "none" (only for ids)."""
    confirmed: list[str] = field(default_factory=list)
    """Listed terms that the user accepted in a review. Only a span that the network is sure of beats one."""
    doubted_in_lower_case: list[str] = field(default_factory=list)
    """Listed terms that lose their prior only where they lack their capital, as in "gym access"."""
    avoids_links: bool = False
    """Whether an unlisted name, like a listed one, may not be a part of a link or an address."""

    def __post_init__(self) -> None:
        self._doubted_in_lower_case = frozenset(self.doubted_in_lower_case)
        self._doubted, self._confirmed = _in_either_case(self.doubted), _in_either_case(self.confirmed)

    @property
    def least(self) -> float:
        """The claim below which a span plays no part."""
        return min(self.threshold, THRESHOLD)

    def decode(self, text: str, hits: Sequence[BareHit], proposals: Sequence[Proposal]) -> Draft:
        """Choose among the likely candidates, and keep the others in reserve for `apply_threshold`."""
        if not hits and not proposals:
            return Draft(text, [])
        candidates = sorted(self._candidates(text, hits, proposals), key=itemgetter(0), reverse=True)
        likely = [entity for claim, entity in candidates if claim >= THRESHOLD]
        reserves = [entity for _, entity in candidates[len(likely) :]]
        return Draft(text, self._choose(likely, len(text)), hits, proposals, reserves)

    def apply_threshold(self, batch: Batch) -> None:
        """An enricher. It runs after abbreviations, so that these too are the same at any threshold."""
        for draft in batch.drafts:
            if draft.reserves:
                taken = {(entity.start, entity.end) for entity in draft.entities}
                others = [entity for entity in draft.reserves if (entity.start, entity.end) not in taken]
                draft.entities = self._choose(draft.entities + others, len(draft.text))
            kept = []
            for entity in draft.entities:
                entity.score = score = round(entity.score or 0.0, 4)
                if score >= self.threshold:
                    kept.append(entity)
            draft.entities = kept

    def _candidates(
        self, text: str, hits: Sequence[BareHit], proposals: Sequence[Proposal]
    ) -> Iterator[Candidate]:
        """The listed spans that may be chosen, and then the unlisted ones."""
        least = self.least
        unlisted = {(start, end): chances for start, end, chances in proposals}
        trusted = _Interiors(len(text))
        blocking = [hit for hit in exclusions(hits) if hit.blocks]
        for start, end, terms in hits:
            chances = unlisted.pop((start, end), [])
            if not terms:  # it is excluded
                continue
            term = terms[0] if len(terms) == 1 else self._likeliest(terms, chances)
            outermost = end > trusted.reach
            if (outermost or not self.nested) and not self.doubts(term, text[start:end]):
                claim, score = self._with_prior(term, min(sum(chances), 1.0), outermost)
                trusted.add(start, end)
            elif chances and self._best_label(chances) == term.label and (outermost or self.nested):
                claim = score = max(chances)
            else:  # the list has no say, so the span is like any other that the network proposed
                if chances:
                    unlisted[start, end] = chances
                continue
            if claim >= least:
                yield (
                    claim,
                    Entity(start, end, term.label, text[start:end], score, "list", term.concept, term.name),
                )
        for (start, end), chances in unlisted.items():
            score = max(chances)
            if score < least or not score or (blocking and is_blocked(blocking, start, end)):
                continue
            if self.avoids_links and is_in_link(text, start, end):
                continue
            if self.nested or not trusted.holds(start, end):
                yield score, Entity(start, end, self._best_label(chances), text[start:end], score, "model")

    # The list's prior is these two methods. A term that has it is tagged whatever the network sees, beats
    # any unlisted span inside it, and gives way only to an overlapping span that the network prefers.

    def doubts(self, term: Term, mention: str) -> bool:
        """Whether a listed term, so written, lacks the prior. The network alone then decides about it."""
        return term.text in self._doubted or (term.text in self._doubted_in_lower_case and mention.islower())

    def _with_prior(self, term: Term, chance: float, outermost: bool) -> tuple[float, float]:
        """The claim and the score of a term to which the network gives some chance of being a mention."""
        score = PRIOR + (1 - PRIOR) * chance
        if not outermost:  # it stands only if the term around it gives way
            return THRESHOLD, score
        return max(chance, SURE if term.text in self._confirmed else PRIOR), score

    def _best_label(self, chances: list[float]) -> str:
        return self.labels[chances.index(max(chances))]

    def _likeliest(self, terms: Sequence[Term], chances: list[float]) -> Term:
        """Of one name's terms, the one whose label the network prefers."""
        by_label = dict(zip(self.labels, chances, strict=False))
        return max(terms, key=lambda term: by_label.get(term.label, 0.0))

    def _choose(self, best_first: list[Entity], size: int) -> list[Entity]:
        """The entities that overlap no better one; if `nested`, that cross none."""
        chosen, covered = [], bytearray(size)
        edges: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for entity in best_first:
            start, end = entity.start, entity.end
            if covered.find(1, start, end) >= 0:
                inner = (span for at in range(start + 1, end) for span in edges.get(at, ()))
                if not self.nested or any(first < start or last > end for first, last in inner):
                    continue
            chosen.append(entity)
            covered[start:end] = b"\1" * (end - start)
            if self.nested:
                edges[start].append((start, end))
                edges[end].append((start, end))
        if self.nested:  # the longer first
            chosen.sort(key=attrgetter("end"), reverse=True)
        return sorted(chosen, key=attrgetter("start"))


def _in_either_case(names: list[str]) -> frozenset[str]:
    """A list may hold both "lithium" and "Lithium", and a hit may be either. An acronym keeps its case."""
    words = [name for name in names if name[1:].islower()]
    return frozenset([*names, *map(str.lower, words), *map(str.capitalize, words)])


class _Interiors:
    """The offsets of a text that lie strictly inside some spans."""

    __slots__ = ("_inside", "reach")

    def __init__(self, size: int) -> None:
        self._inside = bytearray(size)
        self.reach = 0
        """The furthest end so far."""

    def add(self, start: int, end: int) -> None:
        self._inside[start + 1 : end] = b"\1" * (end - start - 1)
        if end > self.reach:
            self.reach = end

    def holds(self, start: int, end: int) -> bool:
        """Whether a span is a part of them: none of its inner offsets is outside, and it touches one."""
        return self._inside.find(0, start + 1, end) < 0 and self._inside.find(1, start, end + 1) >= 0
