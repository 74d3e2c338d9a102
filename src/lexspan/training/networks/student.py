"""The student: a small network over word vectors that are computed once per distinct word."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.features import CASES, DILATIONS, GAPS, NGRAM_BUCKETS, case, ngrams, windows
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.data.targets import spread
from lexspan.training.networks.encoder import Batch, Encoder
from lexspan.training.networks.loop import device

PIECE_SIZE, HIDDEN, SIZE = 128, 256, 96
GRAM_GAIN = 5.0  # a bucket is seldom in a batch, so it must move further when it is


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """Torch's own draws its mask several times more slowly on a CPU."""
    if not training or not rate:
        return values
    mask = torch.empty(-(-values.numel() // 8), dtype=torch.int64, device=values.device).random_(
        -(2**63), None
    )
    kept = mask.view(torch.uint8)[: values.numel()].view(values.shape) >= round(rate * 256)
    return values * (kept * (1 / (1 - rate)))


class WordVectors(nn.Module):
    """(distinct, 3 * PIECE_SIZE), (distinct, SIZE), (distinct,) -> (distinct, SIZE)"""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.hidden, self.out = nn.Linear(3 * PIECE_SIZE, HIDDEN), nn.Linear(HIDDEN, SIZE)
        self.cases, self.norm = nn.Embedding(CASES, SIZE), nn.LayerNorm(SIZE)
        nn.init.normal_(self.cases.weight, std=0.1)

    def forward(self, pieces: Tensor, grams: Tensor, cases: Tensor) -> Tensor:
        hidden = dropout(self.hidden(pieces).relu(), self.rate, self.training)
        vectors: Tensor = self.norm(
            self.out(hidden) + dropout(grams, self.rate, self.training) + self.cases(cases)
        )
        return vectors


class Context(nn.Module):
    """Residual convolutions: (n, SIZE), (n,), (layers, 3 * n) -> (n, SIZE).

    `windows` is `tagging.inputs.windows`, and `quantise` writes the same network for tagging.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.gaps = nn.Embedding(GAPS, SIZE)
        self.layers = nn.ModuleList(nn.Linear(3 * SIZE, SIZE) for _ in DILATIONS)
        nn.init.normal_(self.gaps.weight, std=0.1)

    def forward(self, vectors: Tensor, gaps: Tensor, windows: Tensor) -> Tensor:
        states = dropout(vectors + self.gaps(gaps), self.rate, self.training)
        for at, layer in enumerate(self.layers):
            around = functional.pad(states, (0, 0, 0, 1)).index_select(0, windows[at]).view(-1, 3 * SIZE)
            states = states + dropout(layer(around).relu(), self.rate, self.training)
        return states


class Student(nn.Module):
    """A word is its first, mean and last piece in the encoder's embeddings, its n-grams and its case."""

    def __init__(self, encoder: Encoder, corpus: Corpus) -> None:
        super().__init__()
        self.corpus, self.pieces = corpus, encoder.pieces
        self.embeddings = encoder.model.get_input_embeddings().weight.detach()
        pieces = encoder.pieces(corpus.vocabulary)
        flat = torch.tensor(list(chain.from_iterable(pieces)), device=device())
        seen = self.embeddings[flat.unique()]
        self.centre, self.scale = seen.mean(dim=0), seen.std()
        counts = torch.tensor(list(map(len, pieces)), device=device())
        stops = counts.cumsum(0)
        means = functional.embedding_bag(flat, self.embeddings, stops - counts)
        trio = [self.embeddings[flat[stops - counts]], means, self.embeddings[flat[stops - 1]]]
        self.features = torch.stack([((part - self.centre) / self.scale).half() for part in trio], dim=1)
        self.buckets, self.bucket_counts = ngrams(corpus.vocabulary)
        self.bucket_stops = np.cumsum(self.bucket_counts)
        self.cases = np.array(list(map(case, corpus.vocabulary)), np.int64)

        self.project = nn.Linear(self.embeddings.shape[1], PIECE_SIZE, bias=False)
        self.grams = nn.EmbeddingBag(NGRAM_BUCKETS, SIZE, mode="mean")
        self.vectors, self.context = WordVectors(0.35), Context(0.2)
        nn.init.normal_(self.grams.weight, std=0.01)

    def forward(
        self, distinct: Tensor, buckets: Tensor, offsets: Tensor, cases: Tensor, *words: Tensor
    ) -> Tensor:
        which, gaps, windows = words
        pieces = dropout(
            self.project(self.features[distinct].float()).flatten(1), self.vectors.rate, self.training
        )
        vectors = self.vectors(pieces, self.grams(buckets, offsets) * GRAM_GAIN, cases)
        states: Tensor = self.context(vectors.index_select(0, which), gaps, windows)
        return states

    def batch(self, some: Sequence[Ints]) -> Batch:
        batch = Batch.of(some)
        words = batch.words
        distinct, which = np.unique(self.corpus.words[words], return_inverse=True)
        counts, stops = self.bucket_counts[distinct], self.bucket_stops[distinct]
        buckets = self.buckets[spread(stops - counts, stops - 1)[1]]
        inputs = (
            distinct,
            buckets,
            np.cumsum(counts) - counts,
            self.cases[distinct],
            which,
            self.corpus.gaps[words],
        )
        return batch.feed(*inputs, windows(batch.opens))
