"""A Hugging Face encoder that gives one state for each word."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from lexspan.errors import LexspanError
from lexspan.model.features import Pieces, passages, shapes
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus, ranges
from lexspan.training.networks.loop import device, progress

USUAL_PIECES, MOST_PIECES = 64, 192


@dataclass
class Batch:
    """Passages for a network. Their words, in a row, are `words`; n is how many there are."""

    words: Ints  # (n,) places in the corpus
    opens: np.ndarray  # (n,) whether the word is a passage's first
    inputs: tuple[Tensor, ...] = ()  # what the network's body takes

    @classmethod
    def of(cls, passages: Sequence[Ints]) -> "Batch":
        words = np.concatenate(passages)
        opens = np.zeros(len(words), bool)
        opens[np.cumsum([0, *map(len, passages[:-1])])] = True
        return cls(words, opens)

    def feed(self, *inputs: np.ndarray) -> "Batch":
        return Batch(
            self.words, self.opens, tuple(torch.as_tensor(array, device=device()) for array in inputs)
        )


class Encoder(nn.Module):
    """Pools an encoder's states over each word's pieces."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.model, tokenizer = _load(name)
        self.pieces = Pieces(Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()))
        self.size: int = self.model.config.hidden_size
        positions = min(
            getattr(self.model.config, "max_position_embeddings", 512), tokenizer.model_max_length
        )
        self.most = min(MOST_PIECES, positions - 4)
        self.model.get_input_embeddings().requires_grad_(False)
        self.to(device())

    def forward(self, pieces: Tensor, mask: Tensor, owners: Tensor, counts: Tensor) -> Tensor:
        """3 * (passages, pieces), (n,) -> (n, size). `owners` gives a piece's word, or n for none."""
        states = self.model(input_ids=pieces, attention_mask=mask)[0].flatten(0, 1)
        sums = states.new_zeros(counts.shape[0] + 1, self.size)
        return (
            sums.scatter_add(0, owners.flatten()[:, None].expand(-1, self.size), states)[:-1]
            / counts[:, None]
        )

    def copy(self, depth: float = 1.0, frozen: float = 0.0) -> "Encoder":
        """An encoder with the lower `depth` of the layers, of which the lower `frozen` do not learn.

        It shares the embeddings, which never learn, and which are most of a multilingual encoder.
        """
        shared = (self.pieces, self.model.get_input_embeddings())
        encoder = copy.deepcopy(self, {id(part): part for part in shared})
        count = getattr(self.model.config, "num_hidden_layers", 0)
        for layers in encoder.model.modules():
            if isinstance(layers, nn.ModuleList) and len(layers) == count > 1:
                del layers[max(round(depth * count), 1) :]
                encoder.model.config.num_hidden_layers = len(layers)
                if lowest := int(frozen * len(layers)):
                    encoder.model.requires_grad_(False)
                    layers[lowest:].requires_grad_(True)
                break
        return encoder


class Reader:
    """Cuts a corpus into passages, and makes batches of them for an encoder."""

    def __init__(self, encoder: Encoder, corpus: Corpus, usual: int = USUAL_PIECES) -> None:
        self.corpus, self._frame, self.limits = (
            corpus,
            encoder.pieces,
            (min(usual, encoder.most), encoder.most),
        )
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
        batch = Batch.of(passages)
        words = batch.words
        counts, opening, closing = self._counts[words], self._frame.opening, self._frame.closing
        rows = [
            [
                *opening,
                *chain.from_iterable(self._pieces[word] for word in self.corpus.words[passage]),
                *closing,
            ]
            for passage in passages
        ]
        pieces = np.zeros((len(rows), max(map(len, rows))), np.int64)
        mask, owners, done = np.zeros_like(pieces), np.full_like(pieces, len(words)), 0
        for at, (row, passage) in enumerate(zip(rows, passages, strict=True)):
            own = np.arange(done, done + len(passage))
            pieces[at, : len(row)], mask[at, : len(row)] = row, 1
            owners[at, len(opening) : len(row) - len(closing)] = np.repeat(own, counts[own])
            done += len(passage)
        return batch.feed(
            pieces, mask, owners, counts, shapes(self.corpus.cases[words], self.corpus.gaps[words])
        )

    def sweep(self, title: str, passages: Sequence[Ints] | None = None) -> Iterator[Batch]:
        """Every passage once, in batches for prediction."""
        return map(
            self.batch, progress(self.groups(self.passages if passages is None else passages, 1024), title)
        )


@torch.inference_mode()
def read_states(encoder: Encoder, corpus: Corpus, words: int) -> np.ndarray:
    """The encoder's state for at least so many of a corpus's first words, standardised: (words, size)."""
    reader = Reader(encoder.eval(), corpus)
    passages = [passage for passage in reader.passages if passage[0] < words]
    states = np.zeros((passages[-1][-1] + 1, encoder.size), np.float16)
    for batch in reader.sweep("Reading the text", passages):
        states[batch.words] = encoder(*batch.inputs[:4]).cpu().numpy()
    sample = states[:: len(states) // 20_000 + 1].astype(np.float32)
    centre, scale = sample.mean(axis=0), sample.std(axis=0) + 0.02 * sample.std() + 1e-6
    for part in np.array_split(states, len(states) // 8192 + 1):
        part[:] = (part - centre) / scale
    return states


def _load(name: str) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    verbosity, bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity_error()  # an encoder's unused heads are no news
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, news = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        if missing := [
            key for key in news["missing_keys"] if not {"pooler", "decoder"} & set(key.split("."))
        ]:
            raise ValueError(f"its weights lack {min(missing)}")
        if tokenizer.backend_tokenizer.get_vocab_size() <= len(tokenizer.all_special_ids):
            raise ValueError("its tokenizer has no vocabulary")
        return (model.get_encoder() if hasattr(model, "decoder") else model), tokenizer
    except Exception as error:  # the hub, the network and each file format raise their own kinds
        cause = str(error).strip().partition("\n")[0]
        advice = (
            "The folder must hold a Hugging Face encoder's configuration, weights and tokenizer."
            if Path(name).exists()
            else "Check the name and the connection. Offline, pass the encoder's folder with --encoder."
        )
        raise LexspanError(f'The encoder "{name}" cannot be loaded ({cause}). {advice}') from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if bars:
            transformers.logging.enable_progress_bar()
