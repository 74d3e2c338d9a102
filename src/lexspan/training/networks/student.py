"""The student: a small network over word vectors that are computed once per distinct word."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.card import COMMON_DOCUMENTS
from lexspan.model.features import CASES, GAPS, NGRAM_BUCKETS, case, ngrams, windows
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.data.targets import spread
from lexspan.training.networks.encoder import Batch, Encoder
from lexspan.training.networks.loop import dropout

_SAMPLED_PIECES = 20_000


@dataclass(frozen=True)
class StudentShape:
    piece_size: int = 128
    """How many of the main axes of the encoder's embeddings are kept."""
    hidden: int = 256
    """The width of the layer that makes a word's vector from its pieces."""
    size: int = 96
    """The width of a word's vector, and of the convolutions."""
    dilations: tuple[int, ...] = (1, 2, 4)
    """How far each convolution reaches to either side, in words."""
    gram_gain: float = 5.0
    """An n-gram's row is seldom in a batch, so it must move further when it is."""
    word_dropout: float = 0.35
    context_dropout: float = 0.2


def public_words(corpus: Corpus, inside: np.ndarray) -> np.ndarray:
    """(vocabulary,): whether a word may leave a trace in the stored tables, being common or in a mention.

    Anyone who has the model can look a word up in those tables, so a surname that is seen once must not
    shape them. `inside` is `Targets.of_words`.
    """
    documents = np.repeat(np.arange(len(corpus.texts)), np.diff(corpus.documents))
    uses = np.unique(corpus.folded * len(corpus.texts) + documents)  # each word once for each document
    common = np.bincount(uses // len(corpus.texts)) >= COMMON_DOCUMENTS
    public = np.zeros(len(corpus.vocabulary), bool)
    public[corpus.words[common[corpus.folded] | (inside.sum(axis=1) >= 0.5)]] = True
    return public


def _narrowed(embeddings: Tensor, size: int) -> Tensor:
    """An encoder's embeddings along their main axes, half whitened. The training text plays no part."""
    sample = embeddings[:: len(embeddings) // _SAMPLED_PIECES + 1].cpu()
    centre = sample.mean(dim=0)
    variances, axes = torch.linalg.eigh((sample - centre).T.cov())
    axes = axes[:, -size:] / variances[-size:].clamp(min=1e-12) ** 0.25
    axes /= ((sample - centre) @ axes).std()
    return embeddings @ axes.to(embeddings) - (centre @ axes).to(embeddings)


class WordVectors(nn.Module):
    """(distinct, 3 * piece_size), (distinct, size), (distinct,) -> (distinct, size)"""

    def __init__(self, piece_size: int, shape: StudentShape) -> None:
        super().__init__()
        self.rate = shape.word_dropout
        self.hidden = nn.Linear(3 * piece_size, shape.hidden)
        self.out = nn.Linear(shape.hidden, shape.size)
        self.cases, self.norm = nn.Embedding(CASES, shape.size), nn.LayerNorm(shape.size)
        nn.init.normal_(self.cases.weight, std=0.1)

    def forward(self, pieces: Tensor, grams: Tensor, cases: Tensor) -> Tensor:
        hidden = self.hidden(dropout(pieces, self.rate, self.training)).relu()
        from_pieces = self.out(dropout(hidden, self.rate, self.training))
        vectors: Tensor = self.norm(
            from_pieces + dropout(grams, self.rate, self.training) + self.cases(cases)
        )
        return vectors


class Context(nn.Module):
    """Residual convolutions: (n, size), (n,), (layers, 3 * n) -> (n, size). See `features.windows`."""

    def __init__(self, shape: StudentShape) -> None:
        super().__init__()
        self.rate = shape.context_dropout
        self.gaps = nn.Embedding(GAPS, shape.size)
        self.layers = nn.ModuleList(nn.Linear(3 * shape.size, shape.size) for _ in shape.dilations)
        nn.init.normal_(self.gaps.weight, std=0.1)

    def forward(self, vectors: Tensor, gaps: Tensor, windows: Tensor) -> Tensor:
        states = dropout(vectors + self.gaps(gaps), self.rate, self.training)
        for layer, window in zip(self.layers, windows, strict=True):
            around = functional.pad(states, (0, 0, 0, 1)).index_select(0, window).view(len(states), -1)
            states = states + dropout(layer(around).relu(), self.rate, self.training)
        return states


class Student(nn.Module):
    """A word is its first, mean and last piece in the encoder's embeddings, its n-grams and its case.

    `export.student` writes the same network for tagging. `public` is what `public_words` gives.
    """

    def __init__(self, encoder: Encoder, corpus: Corpus, public: np.ndarray, shape: StudentShape) -> None:
        super().__init__()
        self.corpus, self.pieces, self.public, self.shape = corpus, encoder.pieces, public, shape
        self.embeddings = _narrowed(encoder.model.get_input_embeddings().weight.detach(), shape.piece_size)
        pieces = encoder.pieces(corpus.vocabulary)
        self.features = self._piece_features(pieces)
        self.buckets, self.bucket_counts = ngrams(corpus.vocabulary)
        self.bucket_stops = np.cumsum(self.bucket_counts)
        self.cases = np.array(list(map(case, corpus.vocabulary)), np.int64)

        self.grams = nn.EmbeddingBag(NGRAM_BUCKETS, shape.size, mode="mean")
        self.vectors, self.context = WordVectors(self.embeddings.shape[1], shape), Context(shape)
        nn.init.zeros_(self.grams.weight)  # a row that no public word has stays so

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
        public: Tensor,
        cases: Tensor,
        buckets: Tensor,  # their n-grams, in a row
        first_buckets: Tensor,
        which: Tensor,  # (n,) places in `distinct`
        gaps: Tensor,
        windows: Tensor,
    ) -> Tensor:
        pieces = self.features[distinct]
        grams = self.grams(buckets, first_buckets) * self.shape.gram_gain
        grams = torch.where(public[:, None], grams, grams.detach())  # other words read rows, and move none
        states: Tensor = self.context(
            self.vectors(pieces, grams, cases).index_select(0, which), gaps, windows
        )
        return states

    def batch(self, passages: Sequence[Ints]) -> Batch:
        batch = Batch.of(passages, self.embeddings.device)
        distinct, which = np.unique(self.corpus.words[batch.words], return_inverse=True)
        counts, stops = self.bucket_counts[distinct], self.bucket_stops[distinct]
        _, places = spread(stops - counts, stops - 1)
        return batch.feed(
            distinct,
            self.public[distinct],
            self.cases[distinct],
            self.buckets[places],
            np.cumsum(counts) - counts,
            which,
            self.corpus.gaps[batch.words],
            windows(batch.opens, self.shape.dilations),
        )
