"""The teacher: a span classifier that sees the encoder's states for whole sentences."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.features import CASES, GAPS, shapes, windows
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus, groups
from lexspan.training.data.targets import Targets
from lexspan.training.job import Job
from lexspan.training.networks.encoder import Batch
from lexspan.training.networks.head import SpanModel
from lexspan.training.networks.lessons import lessons, repeated
from lexspan.training.networks.loop import Schedule, dropout, fit, one_thread

SIZE, HEAD_UNITS = 128, 64
BATCH_WORDS, LEAST_STEPS, RATE = 600, 400, 2e-3


class Frozen(nn.Module):
    """One convolution over states that are computed once, so that an epoch takes seconds."""

    def __init__(self, corpus: Corpus, states: np.ndarray) -> None:
        super().__init__()
        self.corpus, self.states = corpus, states
        self.project, self.convolve = nn.Linear(states.shape[1], SIZE), nn.Linear(3 * SIZE, SIZE)
        self.shapes = nn.Embedding(CASES * GAPS, SIZE)
        nn.init.normal_(self.shapes.weight, std=0.1)

    def forward(self, states: Tensor, shapes: Tensor, window: Tensor) -> Tensor:
        """(n, size), (n,), (3 * n,) -> (n, SIZE)"""
        own: Tensor = self.project(dropout(states.float(), 0.3, self.training)) + self.shapes(shapes)
        return own + functional.relu(
            self.convolve(functional.pad(own, (0, 0, 0, 1)).index_select(0, window).view(len(own), -1))
        )

    def batch(self, passages: Sequence[Ints]) -> Batch:
        batch, corpus = Batch.of(passages, self.project.weight.device), self.corpus
        words = batch.words
        return batch.feed(
            self.states[words], shapes(corpus.cases[words], corpus.gaps[words]), windows(batch.opens)[0]
        )


@one_thread()
def teach(job: Job, states: np.ndarray, targets: Targets, epochs: int) -> Targets:
    """Train a teacher. Where there are states, the result is the mean of its view and the targets."""
    body = Frozen(job.corpus, states)
    model, inside = SpanModel.over(body, SIZE, HEAD_UNITS, targets), targets.of_words(len(job.corpus))
    read = [passage for passage in job.corpus.passages() if passage[-1] < len(states)]

    def loss(passages: list[Ints]) -> Tensor:
        batch = body.batch(passages)
        return model.loss(body(*batch.inputs), batch, targets, inside)

    passages = lessons(job, read)
    steps = repeated(lambda: groups(passages, BATCH_WORDS, job.rng), epochs, LEAST_STEPS)
    fit(
        model.to(job.device), steps, loss, Schedule(RATE, len(steps) // 10), job.stage("Training the teacher")
    )
    view = model.predict(map(body.batch, groups(read, 4096, job.rng)))
    return targets.mixed(view + targets[targets.first > read[-1][-1]])
