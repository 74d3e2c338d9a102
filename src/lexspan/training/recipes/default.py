"""The default recipe. docs/method.md explains each step and what it is worth."""

from dataclasses import dataclass

import numpy as np

from lexspan.model.folder import Model
from lexspan.tagging.decoding import Decoder
from lexspan.training.data.targets import Targets
from lexspan.training.job import Job, is_nested
from lexspan.training.labelling import doubts, weak
from lexspan.training.labelling.phrases import score_phrases
from lexspan.training.networks.encoder import read_states
from lexspan.training.networks.steps import distil, teach

ENCODER = None
USES = {"terms", "texts", "annotations", "exclude"}


@dataclass
class Settings:
    words: int = 300_000
    """The most words of raw text to learn from. More are sampled."""
    depth: float = 0.67
    """The share of the encoder's layers that read the text. The top ones know least about single words."""
    teacher_epochs: int = 3
    epochs: int = 4


def label(job: Job, settings: Settings) -> tuple[np.ndarray, Targets, Decoder]:
    """The encoder's states, what the tagger is to learn, and how its output is decoded."""
    # 1, 2. Match the list, and follow abbreviations.
    matches = weak.match(job)
    matches.doubt((doubts.contradicted(job, matches) | doubts.generic(job, matches)) - job.confirmed)
    words = max(settings.words, 1000) if job.fully_annotated else len(job.corpus)
    states = read_states(job.encoder.copy(settings.depth), job.corpus, words)
    excluded = weak.exclusions(job, matches)
    targets = excluded + Targets.of(job.gold, len(job.labels))
    if not job.fully_annotated:
        # 3. Score every candidate phrase once, out of fold.
        candidates = score_phrases(job.corpus, states, matches.labelled, matches.refused(), len(job.labels))
        matches.doubt(doubts.unlike(job, matches, candidates) - job.confirmed)
        targets += weak.weak_targets(job, matches, candidates)
    # 4. A teacher judges each span in its sentence.
    targets = excluded + teach(job, states, targets, settings.teacher_epochs)
    doubted = sorted(matches.doubted & {term.text for term in job.matcher.terms})
    decoder = Decoder(job.labels, nested=is_nested(list(job.gold)), doubted=doubted)
    return states, targets, decoder


def run(job: Job, settings: Settings) -> tuple[Model, Decoder]:
    states, targets, decoder = label(job, settings)
    # 5, 6. Distil all that into a small student, whose spans are decoded with the list as a prior.
    return distil(job, states, targets, settings.epochs), decoder
