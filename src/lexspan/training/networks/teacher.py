"""Teachers: span classifiers that see the encoder's states for whole sentences."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.features import CASES, GAPS, shapes, windows
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.networks.encoder import Batch, Encoder
from lexspan.training.networks.student import dropout

SIZE = 128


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
        batch, corpus = Batch.of(passages), self.corpus
        words = batch.words
        return batch.feed(
            self.states[words], shapes(corpus.cases[words], corpus.gaps[words]), windows(batch.opens)[0]
        )


class Tuned(nn.Module):
    """The encoder itself, to be fine-tuned, told each word's case."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.shapes = encoder, nn.Embedding(CASES * GAPS, encoder.size)
        nn.init.normal_(self.shapes.weight, std=0.02)

    def forward(self, pieces: Tensor, mask: Tensor, owners: Tensor, counts: Tensor, shapes: Tensor) -> Tensor:
        states: Tensor = self.encoder(pieces, mask, owners, counts) + self.shapes(shapes)
        return states
