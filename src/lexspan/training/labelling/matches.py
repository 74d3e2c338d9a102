"""Where the list's terms, and the names of the annotations, lie in the training text."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from lexspan.errors import LexspanError
from lexspan.tagging.matcher import Matcher, is_ambiguous
from lexspan.terms.term import Term
from lexspan.training.data.corpus import Span
from lexspan.training.data.targets import Targets
from lexspan.training.job import Job


@dataclass
class Matches:
    labelled: dict[Span, int] = field(default_factory=dict)
    ambiguous: set[Span] = field(default_factory=set)
    """Spans of terms with several labels, which are left for the context to decide."""
    excluded: set[Span] = field(default_factory=set)
    lowered: set[Span] = field(default_factory=set)
    """Matches in lower case of terms that have a capital."""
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

    def confirmed(self, job: Job) -> set[Span]:
        """The matches of the terms that the user accepted in a review."""
        return {span for term in job.confirmed for span in self.spans.get(term, ())}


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
                term = terms[entity.start, entity.end][0].text
                found.spans[term].append(span)
                if entity.text.islower() and not term.islower():
                    found.lowered.add(span)
    for span, label in job.judged.items():
        if label is None:
            found.excluded.add(span)
            found.labelled.pop(span, None)
        else:
            found.labelled[span] = label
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


def known(job: Job, matches: Matches) -> Targets:
    """The spans that the user has settled: the excluded names, and the uses that a review judged."""
    verdicts = {**dict.fromkeys(matches.excluded), **job.judged}
    targets = Targets.of(verdicts, len(job.labels))
    return Targets(targets.first, targets.last, np.nan_to_num(targets.probabilities))
