"""The labeller: from a list and text to targets. docs/method.md explains each step."""

from dataclasses import dataclass, field

import numpy as np

from lexspan.training.data.targets import Targets
from lexspan.training.job import Job
from lexspan.training.labelling import doubts
from lexspan.training.labelling.matches import known, match
from lexspan.training.labelling.weak import WeakLabeller
from lexspan.training.networks.states import main_axes, read_states
from lexspan.training.networks.teacher import Teacher

_LEAST_READ = 1000  # words


@dataclass
class Labels:
    targets: Targets
    vectors: np.ndarray
    """What the encoder made of the corpus's first words, or of all: (words, axes), the main axes first."""
    doubted: list[str]
    """The listed terms that are not always names in this text."""
    doubted_in_lower_case: list[str]
    """Those that are ordinary words only without their capital."""


@dataclass(frozen=True)
class Labeller:
    depth: float = 0.67
    """The share of the encoder's layers that read the text. The top ones know least about single words."""
    axes: int = 384
    """How many of the states' main axes are kept."""
    weak: WeakLabeller = field(default_factory=WeakLabeller)
    teacher: Teacher | None = field(default_factory=Teacher)

    def label(self, job: Job, most_words: int) -> Labels:
        """Annotations need no states, so the encoder reads only `most_words` of a fully annotated text."""
        # Match the list, and follow abbreviations.
        matches = match(job)
        wrong = doubts.contradicted(job, matches) | doubts.generic(job, matches)
        matches.doubt(wrong - job.confirmed - job.contextual)
        settled = known(job, matches)
        targets = settled + Targets.of(job.gold, len(job.labels))

        # Read the text.
        words = max(most_words, _LEAST_READ) if job.fully_annotated else len(job.corpus)
        vectors = self.read(job, words)

        # Find the spans that resemble the matches, and let a teacher judge each in its sentence.
        if not job.fully_annotated and matches.labelled:
            targets += self.weak.label(job, vectors, matches)
        if self.teacher:
            targets = settled + self.teacher.teach(job, vectors, targets)

        overruled, in_lower_case = doubts.overruled(job, matches, targets)
        listed = {term.text for term in job.matcher.terms}
        doubted = (matches.doubted | job.contextual | overruled) & listed
        return Labels(targets, vectors, sorted(doubted), sorted(in_lower_case & listed - doubted))

    def read(self, job: Job, words: int) -> np.ndarray:
        """(words, axes): what the encoder makes of at least so many of the corpus's first words."""
        layers = sorted({job.encoder.layer_at(share * self.depth) for share in (0.75, 1)})
        return main_axes(read_states(job, layers, words), job.corpus, self.axes)
