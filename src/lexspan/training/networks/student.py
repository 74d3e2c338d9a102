"""The student: a small network over word vectors that are computed once per distinct word."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.features import CASES, GAPS, case, windows
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.networks.encoder import Batch, Encoder
from lexspan.training.networks.loop import Linear, dropout

_SAMPLED_PIECES = 20_000


@dataclass(frozen=True)
class StudentShape:
    piece_size: int = 192
    """How many of the main axes of the encoder's embeddings are kept."""
    hidden: int = 256
    """The width of the layer that makes a word's vector from its pieces."""
    size: int = 64
    """The width of a word's vector, and of the convolutions."""
    dilations: tuple[int, ...] = (1, 2, 4, 8)
    """How far each convolution reaches to either side, in words."""
    word_dropout: float = 0.35
    context_dropout: float = 0.1


def _narrowed(embeddings: Tensor, size: int) -> Tensor:
    """An encoder's embeddings along their main axes, half whitened. The training text plays no part."""
    sample = embeddings[:: len(embeddings) // _SAMPLED_PIECES + 1].cpu()
    centre = sample.mean(dim=0)
    variances, axes = torch.linalg.eigh((sample - centre).T.cov())
    axes = axes[:, -size:] / variances[-size:].clamp(min=1e-12) ** 0.25
    axes /= ((sample - centre) @ axes).std()
    return embeddings @ axes.to(embeddings) - (centre @ axes).to(embeddings)


class WordVectors(nn.Module):
    """(distinct, 3 * piece_size), (distinct,) -> (distinct, size)"""

    def __init__(self, piece_size: int, shape: StudentShape) -> None:
        super().__init__()
        self.rate = shape.word_dropout
        self.hidden = Linear(3 * piece_size, shape.hidden)
        self.out = Linear(shape.hidden, shape.size)
        self.cases, self.norm = nn.Embedding(CASES, shape.size), nn.LayerNorm(shape.size)
        nn.init.normal_(self.cases.weight, std=0.1)

    def forward(self, pieces: Tensor, cases: Tensor) -> Tensor:
        hidden = self.hidden(dropout(pieces, self.rate, self.training)).relu()
        from_pieces = self.out(dropout(hidden, self.rate, self.training))
        vectors: Tensor = self.norm(from_pieces + self.cases(cases))
        return vectors


class Context(nn.Module):
    """Residual convolutions: (n, size), (n,), (layers, 3 * n) -> (n, size). See `features.windows`."""

    def __init__(self, shape: StudentShape) -> None:
        super().__init__()
        self.rate = shape.context_dropout
        self.gaps = nn.Embedding(GAPS, shape.size)
        self.layers = nn.ModuleList(Linear(3 * shape.size, shape.size) for _ in shape.dilations)
        nn.init.normal_(self.gaps.weight, std=0.1)

    def forward(self, vectors: Tensor, gaps: Tensor, windows: Tensor) -> Tensor:
        states = dropout(vectors + self.gaps(gaps), self.rate, self.training)
        for layer, window in zip(self.layers, windows, strict=True):
            around = functional.pad(states, (0, 0, 0, 1)).index_select(0, window).view(len(states), -1)
            states = states + dropout(layer(around).relu(), self.rate, self.training)
        return states


class Student(nn.Module):
    """A word is its first, mean and last piece in the encoder's embeddings, and its case.

    The embeddings never learn. So what holds for a word holds for those like it, and no table tells which
    words the text had. `export.student` writes the same network for tagging.
    """

    def __init__(self, encoder: Encoder, corpus: Corpus, shape: StudentShape) -> None:
        super().__init__()
        self.corpus, self.pieces, self.shape = corpus, encoder.pieces, shape
        self.embeddings = _narrowed(encoder.model.get_input_embeddings().weight.detach(), shape.piece_size)
        pieces = encoder.pieces(corpus.vocabulary)
        self.features = self._piece_features(pieces)
        self.cases = np.array(list(map(case, corpus.vocabulary)), np.int64)
        self.vectors, self.context = WordVectors(self.embeddings.shape[1], shape), Context(shape)

    def _piece_features(self, pieces: list[list[int]]) -> Tensor:
        """(vocabulary, 3 * piece_size): each word's first, mean and last piece."""
        flat = torch.tensor(list(chain.from_iterable(pieces)), device=self.embeddings.device)
        counts = torch.tensor(list(map(len, pieces)), device=self.embeddings.device)
        stops = counts.cumsum(0)
        means = functional.embedding_bag(flat, self.embeddings, stops - counts)
        trio = [self.embeddings[flat[stops - counts]], means, self.embeddings[flat[stops - 1]]]
        return torch.hstack(trio)

    def forward(
        self,
        distinct: Tensor,  # the batch's words, each once, as numbers in the vocabulary
        cases: Tensor,
        which: Tensor,  # (n,) places in `distinct`
        gaps: Tensor,
        windows: Tensor,
    ) -> Tensor:
        vectors = self.vectors(self.features.index_select(0, distinct), cases)
        states: Tensor = self.context(vectors.index_select(0, which), gaps, windows)
        return states

    def batch(self, passages: Sequence[Ints]) -> Batch:
        batch = Batch.of(passages, self.embeddings.device)
        distinct, which = np.unique(self.corpus.words[batch.words], return_inverse=True)
        return batch.feed(
            distinct,
            self.cases[distinct],
            which,
            self.corpus.gaps[batch.words],
            windows(batch.opens, self.shape.dilations),
        )
