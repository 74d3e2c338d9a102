"""Weak labels: what the list, and the phrases that resemble it, say about the spans of the text."""

from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from lexspan.training.arrays import unit
from lexspan.training.data.corpus import Span
from lexspan.training.data.targets import Targets
from lexspan.training.job import Job
from lexspan.training.labelling import chances, doubts
from lexspan.training.labelling.boundaries import CERTAIN, TieWeights, tie_logits
from lexspan.training.labelling.candidates import Candidates, find_candidates, grown, partial_shares, trusting
from lexspan.training.labelling.coverage import fit_coverage, recognises_names
from lexspan.training.labelling.likeness import Likeness, score_words
from lexspan.training.labelling.matches import Matches
from lexspan.training.labelling.phrases import compare_phrases
from lexspan.training.labelling.seeds import NO_LABEL, Seeds

NOTHING_LEARNED = (
    "The listed names are too few or too unlike each other to recognise more by, so this model stays close "
    "to the list. Add names that occur in the text, or give more text."
)
_LEAST_CHANCE = 0.01
_CONFIRMED = 2.5  # the logit of an accepted term, which a far likelier span around it can still beat
_JUDGED_REACH = 8.0  # the logit for each unit of cosine by which a use is nearer to a yes than to a no


class Evidence(NamedTuple):
    """What is known of each candidate."""

    candidates: Candidates
    spans: list[Span]
    is_match: np.ndarray
    label: np.ndarray
    """The one that it has if it is a name."""
    clues: dict[str, np.ndarray]
    """Empty if nothing can be learned from the list."""


@dataclass(frozen=True)
class WeakLabeller:
    ties: TieWeights = field(default_factory=TieWeights)
    unlisted: chances.UnlistedWeights = field(default_factory=chances.UnlistedWeights)
    listed: chances.ListedWeights = field(default_factory=chances.ListedWeights)
    growing: bool = True
    """Whether matches that are parts of names grow to the whole, which the other steps then learn from."""
    sharpness: float = 2.0
    """Multiplies the logits, since a network learns little from labels that are all near a half."""

    def label(self, job: Job, vectors: np.ndarray, matches: Matches) -> Targets:
        """`vectors` is (words, axes). Terms that prove to be unlike the others are doubted in `matches`."""
        candidates, spans, is_match, label, clues = self.evidence(job, vectors, matches)
        if clues:
            logits = np.where(
                is_match, chances.weigh(clues, self.listed), chances.weigh(clues, self.unlisted)
            )
        else:
            logits = np.where(is_match, CERTAIN, -CERTAIN)
            job.notes.append(NOTHING_LEARNED)
        logits[_among(spans, matches.confirmed(job))] = _CONFIRMED
        logits = _following_judged_uses(job, vectors, candidates, spans, logits)
        logits[_among(spans, matches.refused())] = -CERTAIN

        targets = _shared(candidates, self.sharpness * logits, label, len(job.labels))
        undecided = Targets.of(dict.fromkeys(matches.ambiguous), len(job.labels))
        return _yielding_to_annotations(job, undecided + targets)

    def evidence(self, job: Job, vectors: np.ndarray, matches: Matches) -> Evidence:
        """All that comes before the clues are weighed."""
        matched = Seeds(job.corpus, matches.labelled, len(job.labels))
        seeds, words, candidates = self._candidates(job, vectors, matched, matches)
        spans = list(zip(candidates.first.tolist(), candidates.last.tolist(), strict=True))
        phrases = compare_phrases(vectors, candidates, seeds, words, _among(spans, matches.refused()))

        own_label, grown_label = (one.label_of(candidates.first, candidates.last) for one in (matched, seeds))
        is_match = own_label != NO_LABEL
        likeliest = np.where(grown_label == NO_LABEL, phrases.label[candidates.phrase], grown_label)
        label = np.where(is_match, own_label, likeliest)
        if not recognises_names(phrases):
            return Evidence(candidates, spans, is_match, label, {})

        coverage = fit_coverage(candidates, phrases)
        lowered = _lowered(matched, matches, spans)
        clues = chances.clues(matched, job.labels, candidates, words, phrases, coverage, lowered)
        names = dict(zip(spans, coverage.name[candidates.phrase].tolist(), strict=True))
        namelike = set(compress(spans, clues["this_use"] > chances.NAMELIKE_USE))
        matches.doubt(doubts.unlike(job, matches, names, namelike) - job.confirmed)
        return Evidence(candidates, spans, is_match, label, clues)

    def _candidates(
        self, job: Job, vectors: np.ndarray, matched: Seeds, matches: Matches
    ) -> tuple[Seeds, Likeness, Candidates]:
        """The whole names to learn from, the words' likeness to them, and the spans that could be names."""
        seeds, words = matched, score_words(vectors, matched)
        blind = tie_logits(vectors, seeds, words, job.matcher.terms, self.ties)
        partial = partial_shares(matched, blind)
        ties = trusting(matched, blind, partial)
        if self.growing:
            seeds = grown(matched, ties, partial, matches.confirmed(job) | job.judged.keys())
            first_ties, words = blind, score_words(vectors, seeds)
            blind = tie_logits(vectors, seeds, words, job.matcher.terms, self.ties)
            ties = trusting(matched, np.where(seeds.goes_on, first_ties + 1, blind), partial)
        given = [*matched.spans, *seeds.spans, *matches.refused(), *job.judged]
        return seeds, words, find_candidates(matched, words, ties, blind, given)


def _among(spans: list[Span], some: set[Span]) -> np.ndarray:
    return np.array([span in some for span in spans], bool)


def _lowered(matched: Seeds, matches: Matches, spans: list[Span]) -> np.ndarray:
    """For each span that lacks its term's capital: the share of its label's matches that keep theirs.

    So a vocabulary that capitalises every entry says nothing by it.
    """
    keeping = 1 - matched.habit(_among(list(matched.spans), matches.lowered))
    lowered = {span: keeping[label] for span, label in matched.spans.items() if span in matches.lowered}
    return np.array([lowered.get(span, 0.0) for span in spans])


def _following_judged_uses(
    job: Job, vectors: np.ndarray, candidates: Candidates, spans: list[Span], logits: np.ndarray
) -> np.ndarray:
    """Where the user judged a phrase both ways, each of its uses goes with the judged one most like it."""
    logits = logits.copy()
    no = _among(spans, {span for span, label in job.judged.items() if label is None})
    yes = _among(spans, set(job.judged)) & ~no
    for phrase in np.intersect1d(candidates.phrase[yes], candidates.phrase[no]):
        uses = np.flatnonzero(candidates.phrase == phrase)
        states = vectors[candidates.first[uses]] + vectors[candidates.last[uses]]
        states = unit(states - states.mean(axis=0))
        nearest_yes, nearest_no = ((states @ states[side[uses]].T).max(axis=1) for side in (yes, no))
        logits[uses] = _JUDGED_REACH * (nearest_yes - nearest_no)
    logits[yes] = CERTAIN
    return logits


def _shared(candidates: Candidates, logits: np.ndarray, label: np.ndarray, labels: int) -> Targets:
    """Each span's chance, once it has shared its words with the spans that overlap it."""
    odds = np.exp(logits.astype(np.float64).clip(-CERTAIN, CERTAIN))
    spans, words = candidates.words
    chance = odds / (1 + candidates.over_words(np.maximum, np.bincount(words, odds[spans])))
    kept = chance > _LEAST_CHANCE
    probabilities = np.eye(labels)[label[kept]] * chance[kept, None]
    return Targets(candidates.first[kept], candidates.last[kept], probabilities.astype(np.float32))


def _yielding_to_annotations(job: Job, weak: Targets) -> Targets:
    """In annotated documents, the annotations are the whole truth about their own labels."""
    annotated = weak.first < job.raw_start
    weak.probabilities[annotated] = np.nan_to_num(weak.probabilities[annotated])
    weak.probabilities[np.ix_(annotated, np.unique(list(job.gold.values())).astype(int))] = 0
    return weak
