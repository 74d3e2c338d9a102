"""The labeller: from a list and text to targets. docs/method.md explains each step."""

from dataclasses import dataclass, field

import numpy as np

from lexspan.training.data.targets import Targets
from lexspan.training.job import Job
from lexspan.training.labelling import doubts, weak
from lexspan.training.labelling.boundaries import TieBoosts
from lexspan.training.labelling.phrases import score_phrases
from lexspan.training.networks.states import read_states
from lexspan.training.networks.teacher import teach

_LEAST_READ = 1000  # words


@dataclass
class Labels:
    targets: Targets
    states: np.ndarray
    """The encoder's states for the corpus's first words, or for all: (words, size)."""
    doubted: list[str]
    """The listed terms that seem wrong in this text."""


@dataclass(frozen=True)
class Labeller:
    depth: float = 0.67
    """The share of the encoder's layers that read the text. The top ones know least about single words."""
    ties: TieBoosts = field(default_factory=TieBoosts)
    boldness: float = 1.8
    """Multiplies the odds that an unlisted phrase is a name. Lists favour typical names, so they are low."""
    doubting: bool = True
    """Whether terms that name the kind, or are used like no other, lose their matches."""
    teacher_epochs: int = 3
    teaching: bool = True
    """Whether a teacher judges the phrases' scores in context."""

    def label(self, job: Job, most_words: int) -> Labels:
        """Annotations need no states, so the encoder reads only `most_words` of a fully annotated text."""
        # Match the list, and follow abbreviations.
        matches = weak.match(job)
        matches.doubt(job.contextual | (doubts.contradicted(job, matches) - job.confirmed))
        if self.doubting:
            matches.doubt(doubts.generic(job, matches) - job.confirmed)
        excluded = weak.exclusions(job, matches)
        targets = excluded + Targets.of(job.gold, len(job.labels))

        words = max(most_words, _LEAST_READ) if job.fully_annotated else len(job.corpus)
        states = read_states(job, [job.encoder.layer_at(self.depth)], words)

        # Score every candidate phrase once, out of fold.
        if not job.fully_annotated:
            candidates = score_phrases(
                job.corpus, states, matches.labelled, matches.refused(), len(job.labels), self.ties
            )
            if self.doubting:
                matches.doubt(doubts.unlike(job, matches, candidates) - job.confirmed)
            targets += weak.weak_targets(job, matches, candidates, self.boldness)

        # A teacher judges each span in its sentence.
        if self.teaching:
            targets = excluded + teach(job, states, targets, self.teacher_epochs)
        listed = {term.text for term in job.matcher.terms}
        return Labels(targets, states, sorted(matches.doubted & listed))
