"""The learners: from targets to an exported model."""

from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np
import torch
from torch import Tensor, nn

from lexspan.model.folder import Model
from lexspan.text.words import Ints
from lexspan.training.data.corpus import groups
from lexspan.training.data.targets import Targets
from lexspan.training.export.student import export_student
from lexspan.training.export.transformer import export_transformer
from lexspan.training.job import Job
from lexspan.training.networks.encoder import Reader, Tuned
from lexspan.training.networks.head import SpanModel
from lexspan.training.networks.lessons import lessons, repeated
from lexspan.training.networks.loop import Linear, Schedule, fit, one_thread
from lexspan.training.networks.student import Student, StudentShape

_SHORT_WORDS = 2  # characters, on average
_MANY_ANNOTATED, _LITTLE_TEXT = 30_000, 50_000  # words
_WIDE, _SWAPPED = 96, 0.3  # for `StudentShape`


@dataclass(frozen=True)
class Distiller:
    """Trains a small student. It also learns to predict the encoder's states, as a hint."""

    shape: StudentShape = field(default_factory=StudentShape)
    head_units: int = 32
    epochs: int = 5
    least_steps: int = 400
    """A small text takes more epochs."""
    enough_steps: int = 1500
    """A text of middling size takes up to `most_epochs` to come near so many."""
    most_epochs: int = 40
    passage_words: tuple[int, ...] = (64, 1)
    """Epochs take turns at runs of sentences and at single ones, since it will be given both to tag."""
    batch_words: int = 600
    rate: float = 6e-3
    warmup: float = 0.05
    """The share of the steps in which the rate climbs."""
    hint_size: int = 128
    """How many of the states' main axes the student predicts."""
    hint_weight: float = 20.0

    @one_thread()
    def learn(self, job: Job, targets: Targets, vectors: np.ndarray) -> Model:
        hints, inside = torch.from_numpy(vectors[:, : self.hint_size]), targets.of_words(len(job.corpus))
        hints = hints / hints.std()
        student = Student(job.encoder, job.corpus, self.shape)
        model = SpanModel.over(student, self.shape.size, self.head_units, targets).to(job.device)
        guess = Linear(self.shape.size, hints.shape[1], device=job.device)

        def loss(passages: list[Ints]) -> Tensor:
            batch = student.batch(passages, job.rng)
            own, hinted = student(*batch.inputs), np.flatnonzero(batch.words < len(hints))
            misses = guess(own[hinted]) - hints[batch.words[hinted]].to(own)
            hint_loss: Tensor = misses.square().sum() / (len(own) * hints.shape[1])
            return model.loss(own, batch, targets, inside) + self.hint_weight * hint_loss

        cuts = cycle([lessons(job, job.corpus.passages(words)) for words in self.passage_words])
        affordable = self.most_epochs * len(job.corpus) // self.batch_words
        least = max(self.least_steps, min(self.enough_steps, affordable))
        steps = repeated(lambda: groups(next(cuts), self.batch_words, job.rng), self.epochs, least)
        schedule = Schedule(self.rate, int(self.warmup * len(steps)))
        fit(nn.ModuleList([model, guess]), steps, loss, schedule, job.stage("Training the student"))
        return export_student(model, student)


BY_HEART = Distiller(StudentShape(word_dropout=0.1), enough_steps=2600, hint_weight=6.0)
"""A student that may learn more by heart."""


def distiller_for(job: Job) -> Distiller:
    """The student that suits a job's text."""
    if job.raw_start >= _MANY_ANNOTATED:  # they are worth learning by heart, and by a wider network
        return replace(BY_HEART, shape=replace(BY_HEART.shape, size=_WIDE))
    word_sizes = np.array(list(map(len, job.corpus.vocabulary)))[job.corpus.words]
    if word_sizes.mean() < _SHORT_WORDS:  # each character is a word, so new text has few new ones
        return BY_HEART
    if len(job.corpus) < _LITTLE_TEXT:  # most of new text's names will be unseen
        return Distiller(StudentShape(swapped=_SWAPPED))
    return Distiller()


@dataclass(frozen=True)
class FineTuner:
    """Fine-tunes the encoder's lower layers under a span head."""

    depth: float = 0.67
    """The share of the encoder's layers that are kept."""
    head_units: int = 128
    epochs: int = 2
    least_steps: int = 250
    """A small text takes more epochs."""
    batch_pieces: int = 512
    encoder_rate: float = 6e-5
    head_rate: float = 1e-3
    warmup: float = 0.1
    """The share of the steps in which the rates climb."""

    def learn(self, job: Job, targets: Targets) -> Model:
        body, reader = Tuned(job.encoder.copy(self.depth)), Reader(job.encoder, job.corpus)
        model = SpanModel.over(body, job.encoder.size, self.head_units, targets).to(job.device)
        inside = targets.of_words(len(job.corpus))

        def loss(passages: list[Ints]) -> Tensor:
            batch = reader.batch(passages)
            return model.loss(body(*batch.inputs), batch, targets, inside)

        passages = lessons(job, reader.passages)
        steps = repeated(
            lambda: reader.groups(passages, self.batch_pieces, job.rng), self.epochs, self.least_steps
        )
        schedule = Schedule(self.head_rate, int(self.warmup * len(steps)), self.encoder_rate)
        fit(model, steps, loss, schedule, job.stage("Fine-tuning"))
        return export_transformer(model, reader, "spans", model.weights())
