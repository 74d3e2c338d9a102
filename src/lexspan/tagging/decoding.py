"""From a network's proposals and the list's hits to one document's entities."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter

from lexspan.documents import Entity
from lexspan.tagging.enrichers.abbreviations import definitions, uses, with_abbreviations
from lexspan.terms.matching.finder import Hit

Proposal = tuple[int, int, list[float]]
"""Start, end, and a probability for each label."""

FLOOR = 0.01  # a proposal below this is not worth passing on
THRESHOLD = 0.45
SURE = 0.95
PRIOR = 0.5  # the score of a listed term in which the network sees nothing


@dataclass
class Decoder:
    """Takes the likeliest spans first.

    A listed term is a strong prior: it beats any span inside it, and gives way only to an overlapping span
    that the network prefers. The threshold changes no choice, so a higher one gives a subset.
    """

    labels: list[str]
    threshold: float = THRESHOLD
    nested: bool = False
    """Whether a mention may lie within another."""
    contextual: bool = True
    """Whether a short form follows the long form that the document gives it."""
    doubted: list[str] = field(default_factory=list)
    """Listed terms that seemed wrong in the training text. They get no prior, so the context decides."""
    matching: str = "full"
    """How the list is matched: "full", "plain" (the same words in any case), or "none" (only for ids)."""

    def __post_init__(self) -> None:
        self._doubted = frozenset(self.doubted)

    @property
    def least(self) -> float:
        """The probability below which an unlisted span plays no part."""
        return min(self.threshold, THRESHOLD)

    def __call__(self, text: str, hits: list[Hit], proposals: list[Proposal]) -> list[Entity]:
        ranked = sorted(self._rank(text, hits, proposals), key=itemgetter(0), reverse=True)
        entities = self._choose([entity for rank, entity in ranked if rank >= THRESHOLD], len(text))
        if self.contextual and entities:
            entities = self._follow_abbreviations(text, entities, {hit[:2] for hit in hits if not hit.terms})
        if unsure := [entity for rank, entity in ranked if rank < THRESHOLD]:  # these only fill the gaps
            taken = {(entity.start, entity.end) for entity in entities}
            entities = self._choose(
                entities + [e for e in unsure if (e.start, e.end) not in taken], len(text)
            )
        for entity in entities:
            entity.score = round(entity.score or 0.0, 4)
        return [entity for entity in entities if (entity.score or 0.0) >= self.threshold]

    def _rank(self, text: str, hits: list[Hit], proposals: list[Proposal]) -> Iterator[tuple[float, Entity]]:
        """Every mention that may be chosen, with its claim."""
        least, rows = self.least, {(start, end): row for start, end, row in proposals}
        listed, reach = bytearray(len(text)), 0
        for start, end, terms in hits:
            row = rows.pop((start, end), ())
            if not terms:
                continue
            term, rank = terms[0], min(sum(row, 0.0), 1.0)
            if len(terms) > 1:
                chances = dict(zip(self.labels, row, strict=False))
                term = max(terms, key=lambda term: chances.get(term.label, 0.0))
            if term.text not in self._doubted and (end > reach or not self.nested):
                score = PRIOR + (1 - PRIOR) * rank
                # A term inside another stands only if that one gives way.
                rank, reach = (max(rank, PRIOR), end) if end > reach else (THRESHOLD, reach)
                listed[start + 1 : end] = b"\1" * (end - start - 1)
            elif (
                row
                and self.labels[row.index(score := max(row))] == term.label
                and (end > reach or self.nested)
            ):
                rank = score
            else:
                rows[start, end] = row or [0.0]
                continue
            if rank >= least:
                yield rank, Entity(start, end, term.label, text[start:end], score, "list", *term[2:4])
        for (start, end), row in rows.items():
            if (score := max(row)) >= least and score and (self.nested or not _within(listed, start, end)):
                yield (
                    score,
                    Entity(start, end, self.labels[row.index(score)], text[start:end], score, "model"),
                )

    def _follow_abbreviations(
        self, text: str, entities: list[Entity], excluded: set[tuple[int, int]]
    ) -> list[Entity]:
        """A short form that the document defines has its long form's label, or none if that has none."""
        ending = {entity.end: entity for entity in reversed(entities)}
        defined: dict[str, tuple[Entity, bool]] = {}
        unlabelled = set()
        for short, start, end in definitions(text):
            if end in ending:
                defined.setdefault(short, (ending[end], ending[end].start <= start))
            elif not short.istitle():  # "partner universities (Paris)" fits the letters only by chance
                unlabelled.add(short)
        if unlabelled := unlabelled - defined.keys():
            dropped = {(start, end) for start, end, _ in uses(text, unlabelled)}
            entities = [e for e in entities if (e.start, e.end) not in dropped or self._stands_alone(e)]
        return with_abbreviations(text, entities, defined, excluded) if defined else entities

    def _stands_alone(self, short: Entity) -> bool:
        """Whether a listed short form outweighs a long form that the network did not, or cannot, label."""
        return short.source == "list" and ((short.score or 0.0) > SURE or short.label not in self.labels)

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
        return sorted(chosen, key=lambda entity: (entity.start, -entity.end))


def _within(listed: bytearray, start: int, end: int) -> bool:
    """Whether a span is a part of a listed term. `listed` marks a term's characters after its first."""
    return listed.find(0, start + 1, end) < 0 and listed.find(1, start, end + 1) >= 0
