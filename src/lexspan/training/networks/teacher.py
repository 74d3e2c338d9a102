"""The teacher: a span classifier that sees the encoder's states for whole sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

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
from lexspan.training.networks.loop import Linear, Schedule, dropout, fit, one_thread

_DROPOUT = 0.3
_GAIN = 22.0  # brings a vector of length 1 to values of about 1
_PREDICTED_WORDS = 4096  # in a batch


class Frozen(nn.Module):
    """One convolution over states that are computed once, so that an epoch takes seconds."""

    def __init__(self, corpus: Corpus, states: np.ndarray, size: int) -> None:
        super().__init__()
        self.corpus, self.states = corpus, states
        self.project, self.convolve = Linear(states.shape[1], size), Linear(3 * size, size)
        self.shapes = nn.Embedding(CASES * GAPS, size)
        nn.init.normal_(self.shapes.weight, std=0.1)

    def forward(self, states: Tensor, shapes: Tensor, window: Tensor) -> Tensor:
        """(n, axes), (n,), (3 * n,) -> (n, size)"""
        own: Tensor = self.project(dropout(_GAIN * states, _DROPOUT, self.training)) + self.shapes(shapes)
        return own + functional.relu(
            self.convolve(functional.pad(own, (0, 0, 0, 1)).index_select(0, window).view(len(own), -1))
        )

    def batch(self, passages: Sequence[Ints]) -> Batch:
        batch, corpus = Batch.of(passages, self.project.weight.device), self.corpus
        words = batch.words
        return batch.feed(
            self.states[words], shapes(corpus.cases[words], corpus.gaps[words]), windows(batch.opens, (1,))[0]
        )


@dataclass(frozen=True)
class Teacher:
    """Learns the weak labels. It cannot fit their slips as well as their rule, so its view is better."""

    size: int = 128
    head_units: int = 64
    epochs: int = 3
    least_steps: int = 300
    """A small text takes more epochs."""
    batch_words: int = 600
    rate: float = 2e-3
    trust: float = 0.7
    """The weight of its view against the weak labels. Against annotations it is `trust_over_annotations`."""
    trust_over_annotations: float = 0.5

    @one_thread()
    def teach(self, job: Job, vectors: np.ndarray, targets: Targets) -> Targets:
        """Where there are vectors, the result is a mean of the teacher's view and the targets."""
        body = Frozen(job.corpus, vectors, self.size)
        model = SpanModel.over(body, self.size, self.head_units, targets).to(job.device)
        inside = targets.of_words(len(job.corpus))
        read = [passage for passage in job.corpus.passages() if passage[-1] < len(vectors)]

        def loss(passages: list[Ints]) -> Tensor:
            batch = body.batch(passages)
            return model.loss(body(*batch.inputs), batch, targets, inside)

        passages = lessons(job, read)
        steps = repeated(lambda: groups(passages, self.batch_words, job.rng), self.epochs, self.least_steps)
        fit(model, steps, loss, Schedule(self.rate, len(steps) // 10), job.stage("Training the teacher"))
        view = model.predict(map(body.batch, groups(read, _PREDICTED_WORDS, job.rng)))
        view += targets[targets.first > read[-1][-1]]
        raw, annotated = targets.mixed(view, self.trust), targets.mixed(view, self.trust_over_annotations)
        return annotated[annotated.first < job.raw_start] + raw
