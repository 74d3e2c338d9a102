"""The exported networks, on ONNX Runtime. Each turns a block of text into proposals."""

import threading
from collections.abc import Callable, Mapping
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
import onnxruntime
import safetensors.numpy
from tokenizers import Tokenizer

from lexspan.model import features, heads, spans
from lexspan.model.folder import Model
from lexspan.model.spans import Proposals
from lexspan.text.hashing import Hashes, WordTable
from lexspan.text.segments import opens_paragraph
from lexspan.text.words import BLOCK, Block, Ints

Head = Callable[[np.ndarray, np.ndarray, Mapping[str, np.ndarray]], Proposals]
"""Takes the words' outputs, whether no mention may run into each word, and the head's weights."""

HEADS: dict[str, Head] = {
    "spans": spans.propose,
    "segments": heads.segments,
    "pointers": heads.pointers,
    "tags": heads.tags,
}
_CACHED_WORDS = 50_000
_FORMAT_1_DILATIONS = (1, 2, 1)


def session(graph: bytes, keep_buffers: bool = True) -> onnxruntime.InferenceSession:
    """One thread: more documents at once scale better than more threads on one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = keep_buffers
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it plans anew for every length of input
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Network:
    """A body that gives each word some outputs, and a head in NumPy that reads spans from them."""

    def __init__(self, model: Model) -> None:
        self.settings: dict[str, Any] = model.manifest["network"]
        self.weights = safetensors.numpy.load(model.files["weights.safetensors"])
        self.pieces = features.Pieces(Tokenizer.from_buffer(model.files["tokenizer.json"]))
        self.graph = session(model.files["network.onnx"])
        self.head = HEADS[self.settings["head"]]

    def __call__(self, block: Block) -> Proposals:
        outputs, opens = self.read(block)
        return self.head(outputs, opens | opens_paragraph(block), self.weights)

    def read(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Each word's outputs, and whether it is a window's first."""
        opens = np.zeros(len(block) + 1, bool)
        opens[block.edges] = True
        return self.outputs(block, features.gaps(block), opens[:-1]), opens[:-1]

    def outputs(self, block: Block, gaps: Ints, opens: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Student(Network):
    """Convolutions over word vectors, which are computed once per distinct word and kept."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._word_graph = session(model.files["words.onnx"])
        self._grams = self.weights["grams"].astype(np.float32) if "grams" in self.weights else None
        """Only a student of format 1 reads character n-grams."""
        self._dilations = self.settings.get("dilations", _FORMAT_1_DILATIONS)
        size = self.settings["size"] if self._grams is None else self._grams.shape[1]
        self._rows: dict[str, int] = {}
        self._row_table = WordTable(self._rows_of, 1)  # looks up a block without making its strings
        # Room for one more block. Pages that are never written take no memory.
        self._vectors = np.empty((_CACHED_WORDS + 4 * BLOCK, size), np.float32)
        self._lock = threading.Lock()

    def outputs(self, block: Block, gaps: Ints, opens: np.ndarray) -> np.ndarray:
        with self._lock:
            if len(self._rows) > _CACHED_WORDS:
                self._rows, self._row_table = {}, WordTable(self._rows_of, 1)
            vectors = self._vectors.take(self._row_table(block)[:, 0].view(np.int64), axis=0)
        feed = {"vectors": vectors, "gaps": gaps, "windows": features.windows(opens, self._dilations)}
        found: np.ndarray = self.graph.run(None, feed)[0]
        return found

    def _rows_of(self, words: list[str]) -> Hashes:
        """(words, 1): the row of each word's vector, which is computed if the word is new."""
        words, used = list(map(features.clipped, words)), len(self._rows)  # whole, they would fill the memory
        if new := [word for word in dict.fromkeys(words) if word not in self._rows]:
            self._vectors[used : used + len(new)] = self.word_vectors(list(map(features.plain, new)))
            self._rows.update(zip(new, count(used), strict=False))
        return np.array([self._rows[word] for word in words], np.uint64)[:, None]

    def word_vectors(self, words: list[str]) -> np.ndarray:
        """(words, size), for plain words."""
        pieces = self.pieces(words)
        flat = np.fromiter(chain.from_iterable(pieces), np.int64)
        counts = np.fromiter(map(len, pieces), np.int64)
        stops = counts.cumsum()
        table = self.weights["pieces"][flat] * self.weights["piece_scales"][flat, None]
        trio = np.hstack(
            [table[stops - counts], _means(table, np.arange(len(flat)), counts), table[stops - 1]]
        )
        cases = np.fromiter(map(features.case, words), np.int64)
        feed = {"pieces": trio, "cases": cases}
        if self._grams is not None:
            feed["grams"] = _means(self._grams, *features.ngrams(words))
        vectors: np.ndarray = self._word_graph.run(None, feed)[0]
        return vectors


def _means(table: np.ndarray, rows: Ints, counts: Ints) -> np.ndarray:
    """The mean of each run of a table's rows, added up in order.

    Runs of one length go together, which beats `reduceat`. A few runs are quicker padded with zeros.
    """
    firsts = counts.cumsum() - counts
    if len(counts) < 32:
        steps = np.arange(counts.max())[:, None]
        sums = table.take(rows.take(firsts + steps, mode="clip"), axis=0)
        sums = (sums * (steps < counts)[..., None]).sum(axis=0)
    else:
        sums = np.empty((len(counts), table.shape[1]), np.float32)
        for size in set(counts.tolist()):
            runs = np.flatnonzero(counts == size)
            sums[runs] = table.take(rows[firsts[runs] + np.arange(size)[:, None]], axis=0).sum(axis=0)
    means: np.ndarray = sums / counts.astype(np.float32)[:, None]
    return means


class Transformer(Network):
    """A fine-tuned encoder. It reads one passage at a time, so no passage's rounding depends on another."""

    def outputs(self, block: Block, gaps: Ints, opens: np.ndarray) -> np.ndarray:
        numbers: dict[str, int] = {}
        words = np.array([numbers.setdefault(features.plain(word), len(numbers)) for word in block.strings()])
        pieces = self.pieces(list(numbers))
        counts = np.array(list(map(len, pieces)))[words]
        shapes = features.shapes(np.array(list(map(features.case, numbers)))[words], gaps)
        edges = features.passages(
            features.sentence_edges(block), block.edges, counts, *self.settings["passage"]
        )
        found = []
        for first, stop in pairwise(edges.tolist()):
            row, _, owners = self.pieces.framed([[pieces[word] for word in words[first:stop]]])
            feed = {
                "pieces": row,
                "owners": owners,
                "counts": counts[first:stop],
                "shapes": shapes[first:stop],
            }
            found.append(
                self.graph.run(None, {entry.name: feed[entry.name] for entry in self.graph.get_inputs()})[0]
            )
        return np.concatenate(found)


class Nothing(Network):
    """The body of a model that is only its list."""

    def __init__(self, model: Model) -> None:
        pass

    def __call__(self, block: Block) -> Proposals:
        return Proposals(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 1), np.float32))


BODIES = {"student": Student, "transformer": Transformer, "none": Nothing}
