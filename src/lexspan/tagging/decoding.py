"""From a network's proposals and the list's hits to one document's entities."""

from collections import defaultdict
from dataclasses import dataclass, field

from lexspan.documents import Entity
from lexspan.terms.abbreviations import definitions, uses
from lexspan.terms.matcher import Hit, with_abbreviations

Proposal = tuple[int, int, list[float]]
"""Start, end, and a probability for each label."""

FLOOR = 0.01  # a proposal below this is not worth passing on
PRIOR = 0.5  # the score of a listed term in which the network sees nothing
LEAD = 0.3  # how much likelier an overlapping span must be to displace a listed term


@dataclass
class Decoder:
    """Takes the best spans first. A listed term is a strong prior: only a better span displaces it."""

    labels: list[str]
    threshold: float = 0.4
    nested: bool = False
    """Whether a mention may lie within another."""
    contextual: bool = True
    """Whether a phrase's other uses in the document, and its abbreviations, count."""
    doubted: list[str] = field(default_factory=list)
    """Listed terms that seemed wrong in the training text. They get no prior, so the context decides."""
    matching: str = "full"
    """How the list is matched: "full", "plain" (the same words in any case), or "none" (it only gives ids)."""

    def __post_init__(self) -> None:
        self._doubted = frozenset(self.doubted)

    def __call__(self, text: str, hits: list[Hit], proposals: list[Proposal]) -> list[Entity]:
        believed = self._beliefs(text, proposals)
        ranked: dict[tuple[int, int], tuple[float, Entity]] = {}
        for (start, end), row in believed.items():
            if (score := max(row)) >= self.threshold:
                label = self.labels[row.index(score)]
                ranked[start, end] = score, Entity(start, end, label, text[start:end], score, "model")
        excluded = {(start, end) for start, end, terms in hits if not terms}
        for start, end, terms in hits:
            if not terms:
                ranked.pop((start, end), None)
                continue
            chances = dict(zip(self.labels, believed.get((start, end), ()), strict=False))
            term = terms[0] if len(terms) == 1 else max(terms, key=lambda term: chances.get(term.label, 0.0))
            rank = score = min(sum(chances.values()), 1.0)
            if term.text not in self._doubted:
                rank, score = max(score, FLOOR) + LEAD + 1e-4 * (end - start), PRIOR + (1 - PRIOR) * score
            elif chances.get(term.label, 0.0) < max(chances.values(), default=1.0):
                continue
            if score >= self.threshold:
                entity = Entity(
                    start, end, term.label, text[start:end], score, "list", term.concept, term.name
                )
                ranked[start, end] = rank, entity
        entities = self._choose(
            [entity for _, entity in sorted(ranked.values(), key=lambda pair: -pair[0])], len(text)
        )
        if self.contextual and entities:
            entities = follow_abbreviations(text, entities, excluded)
        for entity in entities:
            entity.score = round(entity.score or 0.0, 4)
        return entities

    def _beliefs(self, text: str, proposals: list[Proposal]) -> dict[tuple[int, int], list[float]]:
        """Each span's probabilities, mixed with their mean over the same phrase's proposals."""
        believed = {(start, end): row for start, end, row in proposals}
        if self.contextual:
            alike = defaultdict(list)
            for start, end, _ in proposals:
                alike[text[start:end]].append((start, end))
            for spans in alike.values():
                if len(spans) > 1:
                    means = [
                        sum(column) / len(spans) for column in zip(*map(believed.get, spans), strict=True)
                    ]
                    for span in spans:
                        believed[span] = [
                            (own + mean) / 2 for own, mean in zip(believed[span], means, strict=True)
                        ]
        return believed

    def _choose(self, best_first: list[Entity], size: int) -> list[Entity]:
        chosen, covered, edges = [], bytearray(size), defaultdict(list)
        for entity in best_first:
            start, end = entity.start, entity.end
            if covered.find(1, start, end) >= 0:
                cut = (
                    span for at in range(start + 1, end) for span in edges.get(at, ())
                )  # by an edge inside
                if not self.nested or any(first < start or last > end for first, last in cut):
                    continue
            chosen.append(entity)
            covered[start:end] = b"\1" * (end - start)
            if self.nested:
                edges[start].append((start, end))
                edges[end].append((start, end))
        return sorted(chosen, key=lambda entity: (entity.start, -entity.end))


def follow_abbreviations(text: str, entities: list[Entity], excluded: set[tuple[int, int]]) -> list[Entity]:
    """A short form that the document defines has its long form's label, or none if that has none."""
    ending = {entity.end: entity for entity in reversed(entities)}
    defined, unlabelled = {}, set()
    for short, start, end in definitions(text):
        if end in ending:
            defined.setdefault(short, (ending[end], ending[end].start <= start))
        else:
            unlabelled.add(short)
    if unlabelled := unlabelled - defined.keys():
        dropped = {(start, end) for start, end, _ in uses(text, unlabelled)}
        entities = [entity for entity in entities if (entity.start, entity.end) not in dropped]
    return with_abbreviations(text, entities, defined, excluded) if defined else entities
