"""Weak labels: what the list, and the phrases that resemble it, say about the spans of the text."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from lexspan.errors import LexspanError
from lexspan.terms.matcher import Matcher
from lexspan.terms.term import Term
from lexspan.training.corpus import Span
from lexspan.training.job import Job
from lexspan.training.phrases import Candidates
from lexspan.training.targets import Targets


@dataclass
class Matches:
    labelled: dict[Span, int]
    ambiguous: set[Span]
    """Spans of terms with several labels, which are left for the context to decide."""
    excluded: set[Span]
    terms: dict[Span, str]
    """The term that each labelled span spells, unless it is an abbreviation."""


def match(job: Job) -> Matches:
    """Find the list's terms, the names that the annotations mostly tag, and their abbreviations."""
    corpus, found = job.corpus, Matches({}, set(), set(), {})
    matcher = (
        Matcher.of(job.matcher.terms + _annotated_names(job), job.matcher.excluded)
        if job.gold
        else job.matcher
    )
    for number, (entities, hits) in enumerate(
        zip(matcher.pipe(corpus.texts), matcher.hits(list(corpus.texts)), strict=True)
    ):
        terms = {(start, end): terms for start, end, terms in hits}
        found.excluded.update(corpus.span(number, *offsets) for offsets, own in terms.items() if not own)
        for entity in entities:
            span = corpus.span(number, entity.start, entity.end)
            if entity.score != 1:
                found.ambiguous.add(span)
                continue
            found.labelled[span] = job.labels.index(entity.label)
            if entity.source == "list":
                found.terms[span] = terms[entity.start, entity.end][0].text
    if not found.labelled and not job.gold:
        raise LexspanError(
            "Every term that occurs in the text has several labels. List some with one label each."
        )
    return found


def _annotated_names(job: Job) -> list[Term]:
    names = Counter(Term(job.corpus.phrase(span), job.labels[label]) for span, label in job.gold.items())
    matcher, seen = Matcher.of(list(names), []), Counter[str]()
    for entities in matcher.pipe(job.corpus.texts[: job.annotated]):
        seen.update(entity.text for entity in entities)
    return [term for term, count in names.items() if 2 * count > seen[term.text]]


def doubted_terms(job: Job, matches: Matches, candidates: Candidates, least: float) -> list[str]:
    """Listed terms that the annotations leave untagged, or that are used like no other name."""
    tagged = defaultdict(list)
    annotated = set(job.gold.values())
    for span, term in matches.terms.items():
        if span[0] < job.raw_start and matches.labelled[span] in annotated:
            tagged[term].append(span in job.gold)
    doubted = {term for term, uses in tagged.items() if len(uses) > 1 and 2 * sum(uses) < len(uses)}
    return sorted(doubted)


def weak_targets(job: Job, matches: Matches, candidates: Candidates, accept: float, ignore: float) -> Targets:
    """Matches and likely phrases are mentions. Phrases that may be names are left out of the loss."""
    spans: dict[Span, int | None] = {**dict.fromkeys(matches.ambiguous), **matches.labelled}
    taken = np.zeros(len(job.corpus), bool)
    for first, last in spans:
        taken[first : last + 1] = True
    rows = np.flatnonzero(~candidates.listed & (candidates.chance > ignore))
    for row in rows[np.argsort(-(candidates.chance * candidates.bounded)[rows], kind="stable")]:
        first, last = span = int(candidates.first[row]), int(candidates.last[row])
        if candidates.chance[row] > accept and not taken[first : last + 1].any():
            taken[first : last + 1], spans[span] = True, int(candidates.label[row])
        elif span not in matches.excluded:
            spans.setdefault(span, None)
    return Targets.of(spans, len(job.labels))


def corrected(job: Job, targets: Targets, matches: Matches) -> Targets:
    """Targets in which the user has the last word: the annotations, for their labels, and the exclusions."""
    probabilities = targets.probabilities.copy()
    annotated = targets.first < job.raw_start
    probabilities[annotated] = np.nan_to_num(probabilities[annotated])
    probabilities[np.ix_(annotated, sorted(set(job.gold.values())))] = 0
    refused = Targets.of(dict.fromkeys(matches.excluded, 0), len(job.labels))
    refused.probabilities[:] = 0
    return (
        refused + Targets.of(job.gold, len(job.labels)) + Targets(targets.first, targets.last, probabilities)
    )
