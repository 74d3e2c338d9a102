"""The default recipe. docs/method.md explains each step and what it is worth."""

from dataclasses import dataclass

from lexspan.tagging.decoding import Decoder
from lexspan.tagging.folder import Model
from lexspan.training import weak
from lexspan.training.encoder import read_states
from lexspan.training.job import Job, is_nested
from lexspan.training.phrases import score_phrases
from lexspan.training.steps import distil, teach
from lexspan.training.targets import Targets

ENCODER = None
USES = {"terms", "texts", "annotations", "exclude"}


@dataclass
class Settings:
    words: int = 300_000
    """The most words of raw text to learn from. More are sampled."""
    depth: float = 2 / 3
    accept: float = 0.35
    ignore: float = 0.05
    teacher_epochs: int = 4
    epochs: int = 8


def label(job: Job, settings: Settings) -> tuple[Targets, Decoder]:
    matches = weak.match(job)
    states = read_states(job.encoder.copy(settings.depth), job.corpus, "Reading the text")
    candidates = score_phrases(job.corpus, states, matches.labelled, matches.excluded, len(job.labels))
    doubted = weak.doubted_terms(job, matches, candidates, 0.0)
    targets = weak.corrected(
        job, weak.weak_targets(job, matches, candidates, settings.accept, settings.ignore), matches
    )
    targets = weak.corrected(job, teach(job, states, targets, settings.teacher_epochs), matches)
    return targets, Decoder(job.labels, nested=is_nested(list(job.gold)), doubted=doubted)


def run(job: Job, settings: Settings) -> tuple[Model, Decoder]:
    targets, decoder = label(job, settings)
    return distil(job, targets, settings.epochs), decoder
