"""The exported networks, on ONNX Runtime. Each turns a block of text into proposals."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import onnxruntime
import safetensors.numpy
from tokenizers import Tokenizer

from lexspan.model import features, heads, spans
from lexspan.model.folder import Model
from lexspan.model.spans import Proposals
from lexspan.text.segments import opens_paragraph
from lexspan.text.words import Block, Ints

Head = Callable[[np.ndarray, np.ndarray, Mapping[str, np.ndarray]], Proposals]
"""Takes the words' outputs, whether no mention may run into each word, and the head's weights."""

HEADS: dict[str, Head] = {
    "spans": spans.propose,
    "segments": heads.segments,
    "pointers": heads.pointers,
    "tags": heads.tags,
}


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
