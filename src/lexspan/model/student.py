"""The student, as it tags: convolutions over word vectors, which are computed once per distinct word."""

import threading
from itertools import chain, count

import numpy as np
import orjson

from lexspan.model import features
from lexspan.model.folder import Model
from lexspan.model.networks import Network, session
from lexspan.text.hashing import Hashes, WordTable
from lexspan.text.words import BLOCK, Block, Ints

_CACHED_WORDS = 50_000  # beside the ready ones
_FEW_WORDS = 64  # are sooner looked up as strings than by their hashes
_FEW_RUNS = 32


class Student(Network):
    """The commonest words' vectors come ready with the model. The others' are kept as they are computed."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._word_graph = session(model.files["words.onnx"])
        self._ready_words, ready_vectors = self._ready(model)
        # Room for one more block. Pages that are never written take no memory.
        room = len(self._ready_words) + _CACHED_WORDS + 4 * BLOCK
        self._vectors = np.empty((room, ready_vectors.shape[1]), np.float32)
        self._vectors[: len(ready_vectors)] = ready_vectors
        self._lock = threading.Lock()
        self._forget()

    def _ready(self, model: Model) -> tuple[list[str], np.ndarray]:
        return orjson.loads(model.files["words.json"]), self.weights["words"] * self.weights["word_scales"]

    def _forget(self) -> None:
        """Keep the ready words alone."""
        self._rows = dict(zip(self._ready_words, count(), strict=False))
        self._row_table = WordTable(self._rows_of, 1)  # looks up a block without making its strings

    def outputs(self, block: Block, gaps: Ints, opens: np.ndarray) -> np.ndarray:
        with self._lock:
            if len(self._rows) > len(self._ready_words) + _CACHED_WORDS:
                self._forget()
            rows = self._rows_of(block.strings()) if len(block) < _FEW_WORDS else self._row_table(block)
            vectors = self._vectors.take(rows[:, 0].view(np.int64), axis=0)
        windows = features.windows(opens, tuple(self.settings["dilations"]))
        found: np.ndarray = self.graph.run(None, {"vectors": vectors, "gaps": gaps, "windows": windows})[0]
        return found

    def _rows_of(self, words: list[str]) -> Hashes:
        """(words, 1): the row of each word's vector, which is computed if the word is new."""
        rows, used = self._rows, len(self._rows)
        words = list(map(features.plain, words))  # whole, long words would fill the memory
        if new := list(dict.fromkeys([word for word in words if word not in rows])):
            self._vectors[used : used + len(new)] = self.word_vectors(new)
            rows.update(zip(new, count(used), strict=False))
        return np.array([rows[word] for word in words], np.uint64)[:, None]

    def word_vectors(self, words: list[str]) -> np.ndarray:
        """(words, size), for plain words."""
        vectors: np.ndarray = self._word_graph.run(None, self._word_inputs(words))[0]
        return vectors

    def _word_inputs(self, words: list[str]) -> dict[str, np.ndarray]:
        """Each word's first, mean and last piece, and its case."""
        pieces = self.pieces(words)
        flat = np.fromiter(chain.from_iterable(pieces), np.int64)
        counts = np.fromiter(map(len, pieces), np.int64)
        stops = np.add.accumulate(counts)
        table = self.weights["pieces"].take(flat, axis=0) * self.weights["piece_scales"].take(flat)[:, None]
        trio = table.take(stops - counts, axis=0), _means(table, counts), table.take(stops - 1, axis=0)
        cases = np.fromiter(map(features.case, words), np.int64)
        return {"pieces": np.concatenate(trio, axis=1), "cases": cases}


class NgramStudent(Student):
    """The student of format 1. It also reads character n-grams, and has no ready words."""

    def _ready(self, model: Model) -> tuple[list[str], np.ndarray]:
        return [], self.weights["grams"][:0]

    def _word_inputs(self, words: list[str]) -> dict[str, np.ndarray]:
        buckets, counts = features.ngrams(words)
        grams = self.weights["grams"].take(buckets, axis=0).astype(np.float32)
        return super()._word_inputs(words) | {"grams": _means(grams, counts)}


def _means(table: np.ndarray, counts: Ints) -> np.ndarray:
    """The mean of each run of a table's rows, added up in order.

    Runs of one length go together, which beats `reduceat`. A few runs are quicker padded with zeros.
    """
    firsts = np.add.accumulate(counts) - counts
    if len(counts) < _FEW_RUNS:
        steps = np.arange(max(counts.tolist()))[:, None]
        padded = table.take(firsts + steps, axis=0, mode="clip")
        padded[steps >= counts] = 0
        sums = np.add.reduce(padded)
    else:
        sums = np.empty((len(counts), table.shape[1]), np.float32)
        for size in set(counts.tolist()):
            runs = np.flatnonzero(counts == size)
            sums[runs] = np.add.reduce(table.take(firsts[runs] + np.arange(size)[:, None], axis=0))
    means: np.ndarray = sums / counts.astype(np.float32)[:, None]
    return means
