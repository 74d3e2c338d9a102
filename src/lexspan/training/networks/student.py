"""The student: a small network over word vectors that are computed once per distinct word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.models import BPE, Unigram, WordPiece
from torch import Tensor, nn
from torch.nn import functional

from lexspan.model.features import CASES, GAPS, WORD_CHARACTERS, Pieces, case, windows
from lexspan.model.spans import spread
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.networks.encoder import Batch, Encoder
from lexspan.training.networks.loop import Linear, dropout

_SAMPLED_PIECES = 20_000
_LONGEST_WORD = 4 * WORD_CHARACTERS + 1  # in bytes, with a space
_WORDS_AT_ONCE = 8192
_NEIGHBOURS = 16  # of a piece, among which it is swapped
_SEARCHED_PIECES, _SEARCHED_AT_ONCE = 25_000, 512
_FREQUENT = 5e-4  # the share of the text at which a word is swapped half as often as a rare one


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
    swapped: float = 0.0
    """How often a rare word's piece gives way in training to one like it, as a new name's would be."""


def _narrowed(embeddings: Tensor, size: int) -> Tensor:
    """An encoder's embeddings along their main axes, half whitened. The training text plays no part."""
    sample = embeddings[:: len(embeddings) // _SAMPLED_PIECES + 1].cpu()
    centre = sample.mean(dim=0)
    variances, axes = torch.linalg.eigh((sample - centre).T.cov())
    axes = axes[:, -size:] / variances[-size:].clamp(min=1e-12) ** 0.25
    axes /= ((sample - centre) @ axes).std()
    return embeddings @ axes.to(embeddings) - (centre @ axes).to(embeddings)


def _like_pieces(embeddings: Tensor, pieces: Tensor) -> Tensor:
    """(pieces, neighbours): pieces with like embeddings. A random part of the table is searched for each."""
    directions, found = functional.normalize(embeddings, dim=1), []
    for part in pieces.split(_SEARCHED_AT_ONCE):
        searched = torch.randperm(len(embeddings), device=embeddings.device)[:_SEARCHED_PIECES]
        cosines = directions[part] @ directions[searched].T
        found.append(searched[cosines.topk(min(_NEIGHBOURS, len(searched)), dim=1).indices])
    return torch.cat(found)


def _longest_first(pieces: Pieces) -> Pieces:
    """The same pieces, found by longest match. That loads and runs sooner than merges, and learns as well."""
    tokenizer = Tokenizer.from_str(pieces.tokenizer.to_str())
    model = tokenizer.model
    has_bare_merges = isinstance(model, BPE) and not (
        model.end_of_word_suffix or model.continuing_subword_prefix
    )
    if has_bare_merges or isinstance(model, Unigram):
        tokenizer.model = WordPiece(
            tokenizer.get_vocab(),
            unk_token=tokenizer.id_to_token(pieces.unknown),
            continuing_subword_prefix="",
            max_input_chars_per_word=_LONGEST_WORD,
        )
    return Pieces(tokenizer)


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
        self.corpus, self.pieces, self.shape = corpus, _longest_first(encoder.pieces), shape
        self.embeddings = _narrowed(encoder.model.get_input_embeddings().weight.detach(), shape.piece_size)
        self.vectors, self.context = WordVectors(self.embeddings.shape[1], shape), Context(shape)

        # The vocabulary's pieces lie in one row.
        pieces = self.pieces(corpus.vocabulary)
        self._counts = np.array(list(map(len, pieces)), np.int64)
        self._firsts = self._counts.cumsum() - self._counts
        self._used, self._row = np.unique(list(chain.from_iterable(pieces)), return_inverse=True)
        self._cases = np.array(list(map(case, corpus.vocabulary)), np.int64)
        shares = np.bincount(corpus.words) / len(corpus)
        self._swap_chances = np.repeat(shape.swapped / (1 + shares / _FREQUENT), self._counts)

    @cached_property
    def _neighbours(self) -> Ints:
        return _like_pieces(self.embeddings, torch.from_numpy(self._used)).cpu().numpy()

    def forward(
        self,
        pieces: Tensor,  # those of the batch's distinct words, in a row
        counts: Tensor,  # (distinct,) how many each has
        cases: Tensor,  # (distinct,)
        which: Tensor,  # (n,) places among the distinct words
        gaps: Tensor,
        windows: Tensor,
    ) -> Tensor:
        vectors = self._word_vectors(pieces, counts, cases)
        states: Tensor = self.context(vectors.index_select(0, which), gaps, windows)
        return states

    def _word_vectors(self, pieces: Tensor, counts: Tensor, cases: Tensor) -> Tensor:
        stops = counts.cumsum(0)
        means = functional.embedding_bag(pieces, self.embeddings, stops - counts)
        first, last = (self.embeddings.index_select(0, pieces[at]) for at in (stops - counts, stops - 1))
        vectors: Tensor = self.vectors(torch.hstack([first, means, last]), cases)
        return vectors

    def word_vectors(self, words: list[str]) -> Iterator[Tensor]:
        """The vectors of any plain words, a part at a time."""
        for at in range(0, len(words), _WORDS_AT_ONCE):
            some = words[at : at + _WORDS_AT_ONCE]
            pieces = self.pieces(some)
            inputs = list(chain.from_iterable(pieces)), list(map(len, pieces)), list(map(case, some))
            yield self._word_vectors(*(torch.tensor(one, device=self.embeddings.device) for one in inputs))

    def batch(self, passages: Sequence[Ints], rng: np.random.Generator | None = None) -> Batch:
        """With an `rng`, some pieces are swapped."""
        batch = Batch.of(passages, self.embeddings.device)
        distinct, which = np.unique(self.corpus.words[batch.words], return_inverse=True)
        firsts, counts = self._firsts[distinct], self._counts[distinct]
        _, places = spread(firsts, firsts + counts - 1)
        pieces = self._used[self._row[places]]
        if rng is not None and self.shape.swapped:
            choices = rng.integers(self._neighbours.shape[1], size=len(places))
            others = self._neighbours[self._row[places], choices]
            pieces = np.where(rng.random(len(places)) < self._swap_chances[places], others, pieces)
        gaps, around = self.corpus.gaps[batch.words], windows(batch.opens, self.shape.dilations)
        return batch.feed(pieces, counts, self._cases[distinct], which, gaps, around)
