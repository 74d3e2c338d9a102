"""A Hugging Face encoder that gives one state for each word."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from lexspan.model.features import CASES, GAPS, Pieces, passages, shapes
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus, ranges
from lexspan.training.networks.loading import load_encoder
from lexspan.training.progress import Stage

USUAL_PIECES, MOST_PIECES = 64, 192  # in a passage
SWEEP_PIECES = 1024  # in a batch that is only read


@dataclass
class Batch:
    """Passages for a network. Their words, in a row, are `words`; n is how many there are."""

    words: Ints  # (n,) places in the corpus
    opens: np.ndarray  # (n,) whether the word is a passage's first
    device: torch.device
    inputs: tuple[Tensor, ...] = ()  # what the network's body takes

    @classmethod
    def of(cls, passages: Sequence[Ints], device: torch.device) -> "Batch":
        words = np.concatenate(passages)
        opens = np.zeros(len(words), bool)
        opens[np.cumsum([0, *map(len, passages[:-1])])] = True
        return cls(words, opens, device)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def feed(self, *inputs: np.ndarray) -> "Batch":
        return replace(self, inputs=tuple(map(self.tensor, inputs)))


class Encoder(nn.Module):
    """Pools an encoder's states over each word's pieces."""

    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__()
        self.name, self.device = name, device
        self.model, tokenizer = load_encoder(name)
        self.pieces = Pieces(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
        self.size: int = self.model.config.hidden_size
        positions = self.model.config.to_dict().get("max_position_embeddings", 512)  # T5 has no limit
        self.most = min(MOST_PIECES, min(positions, tokenizer.model_max_length) - 4)
        self.model.get_input_embeddings().requires_grad_(False)
        self.to(device)

    @property
    def layers(self) -> int:
        return int(self.model.config.num_hidden_layers)

    def layer_at(self, depth: float) -> int:
        """The number of the layer that lies so far up, from 1."""
        return min(max(round(depth * self.layers), 1), self.layers)

    def forward(self, pieces: Tensor, mask: Tensor, owners: Tensor, counts: Tensor) -> Tensor:
        """3 * (passages, pieces), (n,) -> (n, size). `owners` gives a piece's word, or n for none."""
        return _word_means(self.model(input_ids=pieces, attention_mask=mask)[0], owners, counts)

    def copy(self, depth: float = 1.0) -> "Encoder":
        """An encoder to be fine-tuned, with the lower `depth` of the layers.

        It shares the embeddings, which never learn, and which are most of a multilingual encoder.
        """
        return self._cut(self.layer_at(depth), self.model.get_input_embeddings().parameters())

    def lower(self, layers: int) -> "Encoder":
        """An encoder that only reads, with so many layers. It shares all its weights."""
        return self._cut(max(layers, 1), self.parameters()).eval()

    def _cut(self, kept: int, shared: Iterable[nn.Parameter]) -> "Encoder":
        encoder = copy.deepcopy(self, {id(part): part for part in (self.pieces, *shared)})
        for layers in encoder.model.modules():
            if isinstance(layers, nn.ModuleList) and len(layers) == self.layers > 1:
                del layers[kept:]
                encoder.model.config.num_hidden_layers = len(layers)
                break
        return encoder


def _word_means(states: Tensor, owners: Tensor, counts: Tensor) -> Tensor:
    """(passages, pieces, size) -> (n, size)"""
    size = states.shape[-1]
    sums = states.new_zeros(counts.shape[0] + 1, size)
    sums = sums.scatter_add(0, owners.flatten()[:, None].expand(-1, size), states.flatten(0, 1))
    return sums[:-1] / counts[:, None]


class Tuned(nn.Module):
    """The encoder itself, to be fine-tuned, told each word's case."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.shapes = encoder, nn.Embedding(CASES * GAPS, encoder.size)
        nn.init.normal_(self.shapes.weight, std=0.02)

    def forward(self, pieces: Tensor, mask: Tensor, owners: Tensor, counts: Tensor, shapes: Tensor) -> Tensor:
        states: Tensor = self.encoder(pieces, mask, owners, counts) + self.shapes(shapes)
        return states


class Reader:
    """Cuts a corpus into passages, and makes batches of them for an encoder."""

    def __init__(self, encoder: Encoder, corpus: Corpus, usual: int = USUAL_PIECES) -> None:
        self.corpus, self.pieces, self.device = corpus, encoder.pieces, encoder.device
        self.limits = min(usual, encoder.most), encoder.most
        self._pieces = encoder.pieces(corpus.vocabulary)
        self._counts = np.array(list(map(len, self._pieces)), np.int64)[corpus.words]
        self.edges = passages(corpus.sentences, corpus.documents, self._counts, *self.limits)
        self.passages = list(ranges(self.edges))

    def groups(
        self, passages: Sequence[Ints], pieces: int, rng: np.random.Generator | None = None
    ) -> list[list[Ints]]:
        """Passages of like length, in groups of about so many pieces; shuffled if there is an `rng`."""
        sizes = np.array([self._counts[passage].sum() + 2 for passage in passages])
        groups: list[list[Ints]] = []
        for at in np.argsort(sizes + (rng.random(len(sizes)) * 3 if rng else 0), kind="stable"):
            if not groups or (len(groups[-1]) + 1) * sizes[at] > pieces:
                groups.append([])
            groups[-1].append(passages[at])
        return [groups[at] for at in rng.permutation(len(groups))] if rng else groups

    def batch(self, passages: Sequence[Ints]) -> Batch:
        """`inputs` are the four arguments of `Encoder.forward`, and then each word's shape."""
        batch, corpus = Batch.of(passages, self.device), self.corpus
        rows = [[self._pieces[word] for word in corpus.words[passage]] for passage in passages]
        word_shapes = shapes(corpus.cases[batch.words], corpus.gaps[batch.words])
        return batch.feed(*self.pieces.framed(rows), self._counts[batch.words], word_shapes)

    def sweep(self, stage: Stage, passages: Sequence[Ints] | None = None) -> Iterator[Batch]:
        """Every passage once, in batches for prediction."""
        groups = self.groups(self.passages if passages is None else passages, SWEEP_PIECES)
        return map(self.batch, stage.follow(groups, len(groups)))
