"""A corpus as an encoder learned to read text: with its own spacing, and not all in capitals.

A piece may then hold several of our words, as in Japanese, and those words share its state.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lexspan.model.features import LOWER, MIXED, UPPER
from lexspan.model.spans import spread
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.networks.encoder import Encoder, Reader

_USUAL_PIECES = 128  # in a passage


class ProseBatch(NamedTuple):
    pieces: Ints  # (passages, pieces)
    mask: Ints  # (passages, pieces)
    places: Ints
    """Each word's pieces, one word after another, as places in the flattened `pieces`."""
    firsts: Ints
    """Where each word's places begin."""


class Prose:
    def __init__(self, encoder: Encoder, corpus: Corpus) -> None:
        reader = Reader(encoder, corpus, _USUAL_PIECES)
        self.passages, self.groups = reader.passages, reader.groups
        self._tokenizer, self._most = encoder.pieces.tokenizer, encoder.most + 2
        self._spaced = corpus.gaps > 0
        self._words = _in_usual_case(corpus)

    def text(self, passage: Ints) -> str:
        return "".join(self._spelled(passage))

    def batch(self, passages: Sequence[Ints]) -> ProseBatch:
        encodings = [self._tokenizer.encode(self.text(passage)) for passage in passages]
        width = min(max(map(len, encodings)), self._most)
        pieces, mask = np.zeros((2, len(passages), width), np.int64)
        first_places, last_places = [], []
        for row, (passage, encoding) in enumerate(zip(passages, encodings, strict=True)):
            size = min(len(encoding), width)
            pieces[row, :size], mask[row, :size] = encoding.ids[:size], 1
            first, last = self._pieces_of_words(passage, np.array(encoding.offsets[:size]))
            first_places.append(row * width + first)
            last_places.append(row * width + last)
        words, places = spread(np.concatenate(first_places), np.concatenate(last_places))
        return ProseBatch(pieces, mask, places, np.flatnonzero(np.diff(words, prepend=-1)))

    def _spelled(self, passage: Ints) -> list[str]:
        """Each word, after its space."""
        spaced = self._spaced[passage] | (passage == passage[0])
        return [" " * space + word for space, word in zip(spaced.tolist(), self._words[passage], strict=True)]

    def _pieces_of_words(self, passage: Ints, offsets: Ints) -> tuple[Ints, Ints]:
        """Each word's first and last piece. A word that has none takes its neighbour's."""
        ends = np.cumsum(list(map(len, self._spelled(passage))))
        starts = ends - list(map(len, self._words[passage]))
        written = np.flatnonzero(offsets[:, 1] > offsets[:, 0])  # not the encoder's own marks
        if not len(written):
            return np.zeros(len(passage), np.int64), np.zeros(len(passage), np.int64)
        first = offsets[written, 1].searchsorted(starts, "right").clip(max=len(written) - 1)
        last = np.maximum(offsets[written, 0].searchsorted(ends) - 1, first)
        return written[first], written[last]


def _in_usual_case(corpus: Corpus) -> np.ndarray:
    """Each word as a string. In a sentence that is all capitals, it is written as it is most often elsewhere.

    A word that is seen nowhere else is likely a name, unless most of the text is in capitals.
    """
    vocabulary = np.array(corpus.vocabulary, object)
    sentence = np.cumsum(corpus.opens)
    is_shouted = np.array([word == word.upper() for word in corpus.vocabulary])[corpus.words]
    has_no_small = np.bincount(sentence, ~is_shouted) == 0
    has_no_script = np.bincount(sentence, corpus.cases == MIXED) == 0  # such as Chinese, around an acronym
    shouted = (has_no_small & has_no_script)[sentence] & (corpus.cases == UPPER)
    restore = str.lower if shouted.sum() > (corpus.cases == LOWER).sum() else str.title

    telling = corpus.words[~has_no_small[sentence] & ~corpus.opens]
    counts = np.bincount(telling, minlength=len(vocabulary))
    usual = {vocabulary[word].casefold(): vocabulary[word] for word in np.argsort(counts) if counts[word]}
    restored = np.array([usual.get(word.casefold()) or restore(word) for word in corpus.vocabulary], object)
    return np.where(shouted, restored[corpus.words], vocabulary[corpus.words])
