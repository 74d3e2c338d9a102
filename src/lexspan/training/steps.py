"""The steps of the default and `transformer` recipes that train a network."""

from collections.abc import Callable, Sequence

import numpy as np

from lexspan.tagging.folder import Model
from lexspan.training import student, teacher
from lexspan.training.corpus import groups
from lexspan.training.encoder import Batch, Reader
from lexspan.training.export import export_student, export_transformer
from lexspan.training.head import SpanModel
from lexspan.training.job import Job
from lexspan.training.loop import Schedule, device, fit
from lexspan.training.targets import Targets
from lexspan.words import Ints

BATCH_WORDS = 600
LEAST_STEPS = 400  # a small text takes more epochs
LEAST_WIDTH = 32


def span_model(
    body: "student.Student | teacher.Frozen | teacher.Tuned", size: int, units: int, targets: Targets
) -> SpanModel:
    widest = int((targets.last - targets.first + 1).max(initial=LEAST_WIDTH))
    return SpanModel(body, size, units, targets.probabilities.shape[1], widest).to(device())


def lessons(job: Job, passages: Sequence[Ints]) -> list[Ints]:
    """The passages, with the annotated ones repeated if the raw text would drown them."""
    annotated = [passage for passage in passages if passage[0] < job.raw_start]
    repeats = min((len(passages) - len(annotated)) // (2 * len(annotated)), 4) if annotated else 0
    return [*passages, *annotated * repeats]


def learn(
    job: Job,
    model: SpanModel,
    batch: Callable[[list[Ints]], Batch],
    targets: Targets,
    epochs: int,
    title: str,
) -> None:
    passages, inside = lessons(job, job.corpus.passages()), targets.of_words(len(job.corpus))
    steps: list[list[Ints]] = []
    for epoch in range(50 * epochs):
        if epoch < epochs or len(steps) < LEAST_STEPS:
            steps += groups(passages, BATCH_WORDS, job.rng)
    robust = np.zeros(len(job.corpus), np.float32)
    fit(
        model,
        steps,
        lambda some: model.loss(batch(some), targets, inside, robust),
        Schedule(2e-3, len(steps) // 20),
        title,
    )


def teach(job: Job, states: np.ndarray, targets: Targets, epochs: int) -> Targets:
    """Train a teacher on the weak labels, and return its view of every span."""
    body = teacher.Frozen(job.corpus, states)
    model = span_model(body, teacher.SIZE, 64, targets)
    learn(job, model, body.batch, targets, epochs, "Training the teacher")
    return model.predict(map(body.batch, groups(job.corpus.passages(), 4096, job.rng)))


def distil(job: Job, targets: Targets, epochs: int) -> Model:
    """Train the student, and export it."""
    body = student.Student(job.encoder, job.corpus, 0.3, 0.15)
    model = span_model(body, student.SIZE, 32, targets)
    learn(job, model, body.batch, targets, epochs, "Training the student")
    return export_student(model, body)


def fine_tune(job: Job, targets: Targets, epochs: int, rate: float) -> Model:
    """Fine-tune the encoder under a span head, and export it."""
    encoder = job.encoder.copy()
    model, reader = (
        span_model(teacher.Tuned(encoder), encoder.size, 128, targets),
        Reader(encoder, job.corpus),
    )
    passages, inside = lessons(job, reader.passages), targets.of_words(len(job.corpus))
    steps = [some for _ in range(epochs) for some in reader.groups(passages, 512, job.rng)]
    robust, schedule = (
        np.zeros(len(job.corpus), np.float32),
        Schedule(1e-3, len(steps) // 10, encoder_rate=rate),
    )
    fit(
        model,
        steps,
        lambda some: model.loss(reader.batch(some), targets, inside, robust),
        schedule,
        "Fine-tuning",
    )
    return export_transformer(model, encoder, reader, "spans", model.weights())
