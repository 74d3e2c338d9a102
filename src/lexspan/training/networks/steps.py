"""The steps of the default and `transformer` recipes that train a network."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from lexspan.model.folder import Model
from lexspan.text.words import Ints
from lexspan.training.data.corpus import groups
from lexspan.training.data.targets import Targets
from lexspan.training.export.models import export_student, export_transformer
from lexspan.training.job import Job
from lexspan.training.networks import student, teacher
from lexspan.training.networks.encoder import Reader
from lexspan.training.networks.head import SpanModel
from lexspan.training.networks.loop import Schedule, device, fit, one_thread

BATCH_WORDS = 600
LEAST_STEPS = 400  # a small text takes more epochs
LEAST_WIDTH = 32
HINT_SIZE, HINT_WEIGHT = 128, 10.0


@one_thread()
def teach(job: Job, states: np.ndarray, targets: Targets, epochs: int) -> Targets:
    """Train a teacher. Where there are states, the result is the mean of its view and the targets."""
    body = teacher.Frozen(job.corpus, states)
    model, inside = _span_model(body, teacher.SIZE, 64, targets), targets.of_words(len(job.corpus))
    read = [passage for passage in job.corpus.passages() if passage[-1] < len(states)]

    def loss(passages: list[Ints]) -> Tensor:
        batch = body.batch(passages)
        return model.loss(body(*batch.inputs), batch, targets, inside)

    steps = _steps(job, read, epochs)
    fit(model, steps, loss, Schedule(2e-3, len(steps) // 10), "Training the teacher")
    view = model.predict(map(body.batch, groups(read, 4096, job.rng)))
    return targets.mixed(view + targets[targets.first > read[-1][-1]])


@one_thread()
def distil(job: Job, states: np.ndarray, targets: Targets, epochs: int) -> Model:
    """Train the student and export it. It also learns to predict the encoder's states, as a hint."""
    hints = _components(states)
    body = student.Student(job.encoder, job.corpus)
    model, inside = _span_model(body, student.SIZE, 32, targets), targets.of_words(len(job.corpus))
    guess = nn.Linear(student.SIZE, hints.shape[1], device=device())

    def loss(passages: list[Ints]) -> Tensor:
        batch = body.batch(passages)
        own, hinted = body(*batch.inputs), np.flatnonzero(batch.words < len(hints))
        misses = guess(own[hinted]) - hints[batch.words[hinted]].to(own)
        hint_loss: Tensor = misses.square().sum() / (len(own) * hints.shape[1])
        return model.loss(own, batch, targets, inside) + HINT_WEIGHT * hint_loss

    steps = _steps(job, job.corpus.passages(), epochs)
    fit(nn.ModuleList([model, guess]), steps, loss, Schedule(2e-3, len(steps) // 20), "Training the student")
    return export_student(model, body)


def fine_tune(job: Job, targets: Targets, depth: float, epochs: int, rate: float) -> Model:
    """Fine-tune the encoder's lower layers under a span head, and export it."""
    body = teacher.Tuned(job.encoder.copy(depth))
    model, reader = _span_model(body, job.encoder.size, 128, targets), Reader(job.encoder, job.corpus)
    passages, inside = _lessons(job, reader.passages), targets.of_words(len(job.corpus))

    def loss(passages: list[Ints]) -> Tensor:
        batch = reader.batch(passages)
        return model.loss(body(*batch.inputs), batch, targets, inside)

    steps = _repeated(lambda: reader.groups(passages, 512, job.rng), epochs, LEAST_STEPS // 4)
    fit(model, steps, loss, Schedule(1e-3, len(steps) // 10, encoder_rate=rate), "Fine-tuning")
    return export_transformer(model, body.encoder, reader, "spans", model.weights())


def _span_model(body: nn.Module, size: int, units: int, targets: Targets) -> SpanModel:
    widest = int((targets.last - targets.first + 1).max(initial=LEAST_WIDTH))
    return SpanModel(body, size, units, targets.probabilities.shape[1], widest).to(device())


def _lessons(job: Job, passages: Sequence[Ints]) -> list[Ints]:
    """The passages, with the annotated ones twice, or up to five times if raw text would drown them."""
    annotated = [passage for passage in passages if passage[0] < job.raw_start]
    repeats = min(max(len(passages) // (2 * len(annotated) + 1), 1), 4)
    return [*passages, *annotated * repeats]


def _steps(job: Job, passages: list[Ints], epochs: int) -> list[list[Ints]]:
    lessons = _lessons(job, passages)
    return _repeated(lambda: groups(lessons, BATCH_WORDS, job.rng), epochs, LEAST_STEPS)


def _repeated(epoch: Callable[[], list[list[Ints]]], epochs: int, least: int) -> list[list[Ints]]:
    """The steps of so many epochs, and of more until there are at least `least`."""
    steps = [step for _ in range(epochs) for step in epoch()]
    while len(steps) < least:
        steps += epoch()
    return steps


def _components(states: np.ndarray) -> Tensor:
    """The states along their main axes: (words, HINT_SIZE) or narrower, with a variance of 1 overall."""
    sample = torch.from_numpy(states[:: len(states) // 30_000 + 1]).float()
    axes = torch.linalg.eigh(sample.T @ sample)[1][:, -HINT_SIZE:]
    axes /= (sample @ axes).std() + 1e-6
    return torch.cat([(part.float() @ axes).half() for part in torch.from_numpy(states).split(8192)])
