"""Weak labels: what the list, and the phrases that resemble it, say about the spans of the text."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from lexspan.errors import LexspanError
from lexspan.tagging.matcher import Matcher, is_ambiguous
from lexspan.terms.term import Term
from lexspan.training.data.corpus import Span
from lexspan.training.data.targets import Targets, spread
from lexspan.training.job import Job
from lexspan.training.labelling.phrases import Candidates


@dataclass
class Matches:
    labelled: dict[Span, int] = field(default_factory=dict)
    ambiguous: set[Span] = field(default_factory=set)
    """Spans of terms with several labels, which are left for the context to decide."""
    excluded: set[Span] = field(default_factory=set)
    spans: defaultdict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    """Where each term is matched."""
    doubted: set[str] = field(default_factory=set)

    def doubt(self, terms: set[str]) -> None:
        """Withdraw some terms' matches."""
        self.doubted |= terms
        for term in terms:
            for span in self.spans.get(term, ()):
                self.labelled.pop(span, None)

    def refused(self) -> set[Span]:
        return self.excluded.union(*(self.spans.get(term, ()) for term in self.doubted))


def match(job: Job) -> Matches:
    """Find the list's terms, the names that the annotations mostly tag, and their abbreviations."""
    corpus, found = job.corpus, Matches()
    names = _annotated_names(job)
    matcher = (
        Matcher.of(job.matcher.terms + names, job.matcher.excluded, job.matcher.language)
        if names
        else job.matcher
    )
    for number, draft in enumerate(matcher.drafts(corpus.texts)):
        terms = {(hit.start, hit.end): hit.terms for hit in draft.hits}
        found.excluded.update(corpus.span(number, hit.start, hit.end) for hit in draft.hits if hit.excluded)
        for entity in draft.entities:
            span = corpus.span(number, entity.start, entity.end)
            if is_ambiguous(entity):
                found.ambiguous.add(span)
                continue
            found.labelled[span] = job.labels.index(entity.label)
            if entity.source == "list":
                found.spans[terms[entity.start, entity.end][0].text].append(span)
    if not found.labelled and not job.gold:
        raise LexspanError("Each term that is in the text has several labels. List some with one label each.")
    return found


def _annotated_names(job: Job) -> list[Term]:
    names = Counter(Term(job.corpus.phrase(span), job.labels[label]) for span, label in job.gold.items())
    seen = Counter[str]()
    for entities in Matcher.of(list(names), [], job.matcher.language).mentions(
        job.corpus.texts[: job.annotated]
    ):
        seen.update(entity.text for entity in entities)
    return [term for term, count in names.items() if 2 * count > seen[term.text]]


def weak_targets(job: Job, matches: Matches, candidates: Candidates, boldness: float) -> Targets:
    """Each candidate's chance, which it shares with those that it overlaps by how likely its edges are."""
    refused, odds = matches.refused(), boldness * candidates.chance
    spans = zip(candidates.first.tolist(), candidates.last.tolist(), strict=True)
    chance = odds / (odds + 1 - candidates.chance) * [span not in refused for span in spans]
    kept = np.flatnonzero(chance > 0.02)
    first, last, chance = candidates.first[kept], candidates.last[kept], chance[kept]
    claims = (chance * candidates.bounded[kept] + 1e-9) ** 2
    rows, words = spread(first, last)
    rivals = np.zeros(len(kept))
    np.maximum.at(rivals, rows, np.bincount(words, claims[rows])[words])
    probabilities = np.eye(len(job.labels))[candidates.label[kept]] * (chance * claims / rivals)[:, None]
    undecided = Targets.of(dict.fromkeys(matches.ambiguous), len(job.labels))
    weak = undecided + Targets(first, last, probabilities.astype(np.float32))
    # In annotated documents, the annotations are the whole truth about their own labels.
    annotated = weak.first < job.raw_start
    weak.probabilities[annotated] = np.nan_to_num(weak.probabilities[annotated])
    weak.probabilities[np.ix_(annotated, np.unique(list(job.gold.values())).astype(int))] = 0
    return weak


def exclusions(job: Job, matches: Matches) -> Targets:
    """The excluded names, as spans that are certainly no mention."""
    refused = Targets.of(dict.fromkeys(matches.excluded, 0), len(job.labels))
    refused.probabilities[:] = 0
    return refused
