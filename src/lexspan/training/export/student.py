"""The student as two small ONNX graphs, and a table of word pieces.

The large products are in 8 bits. Their scales are fixed here, on training text, and sums of integers are
exact. So a word's result cannot depend on what else is in its batch.
"""

from typing import cast

import numpy as np
import orjson
import torch
from torch import Tensor, nn

from lexspan.model.features import Pieces, plain
from lexspan.model.folder import Model
from lexspan.training.export.files import disagreement, packed, relative_error
from lexspan.training.export.graph import TABLE_ROWS, Graph, narrow_rows, quantised
from lexspan.training.networks.head import SpanModel
from lexspan.training.networks.student import Student, WordVectors

_TOLERANCE = 0.1
_READY_PIECES = 52_000
_SAMPLED_PASSAGES = 200  # on which the 8-bit scales are chosen
_CLIPPED = 1e-5  # the share of a layer's inputs that may lie past each end of its 8-bit range

Samples = dict[nn.Module, Tensor]
"""What each linear layer is given, on a sample of the training text."""


@torch.no_grad()
def export_student(model: SpanModel, student: Student) -> Model:
    model.eval()
    samples = _samples(model, student)
    graphs = {
        "words.onnx": _word_graph(student.vectors, samples),
        "network.onnx": _context_graph(model, student, samples),
    }
    pieces, scales = narrow_rows(student.embeddings.split(TABLE_ROWS))
    weights = model.weights() | {"pieces": pieces.cpu().numpy(), "piece_scales": scales.cpu().numpy()}
    words = _ready_words(student.pieces)
    vectors, word_scales = narrow_rows(student.word_vectors(words))
    weights |= {"words": vectors.cpu().numpy(), "word_scales": word_scales[:, None].cpu().numpy()}
    network = {"body": "student", "head": "spans", "dilations": list(student.shape.dilations)}
    exported = packed(network, student.pieces, weights, graphs | {"words.json": orjson.dumps(words)})
    if relative_error(exported, model, student.corpus, lambda words: [student.batch([words])]) <= _TOLERANCE:
        return exported
    raise disagreement()


def _ready_words(pieces: Pieces) -> list[str]:
    """The words whose vectors the model holds: those among the encoder's first pieces, whatever the text."""
    tokenizer = pieces.tokenizer
    numbers = range(min(tokenizer.get_vocab_size(), _READY_PIECES))
    spelled = {plain(text.strip()) for text in tokenizer.decode_batch([[number] for number in numbers])}
    words = sorted(word for word in spelled if word.isalnum() or len(word) == 1)
    return [word for word, own in zip(words, pieces(words), strict=True) if len(own) == 1]


def _word_graph(vectors: WordVectors, samples: Samples) -> bytes:
    graph = Graph()
    pieces = graph.input("pieces", np.float32, ["n", vectors.hidden.in_features])
    cases = graph.node("Gather", graph.constant(vectors.cases.weight), graph.input("cases", np.int64, ["n"]))
    hidden = graph.node("Relu", _product(graph, vectors.hidden, samples, pieces))
    total = graph.node("Add", _product(graph, vectors.out, samples, hidden), cases)
    gain, bias = graph.constant(vectors.norm.weight), graph.constant(vectors.norm.bias)
    return graph.serialised(graph.node("LayerNormalization", total, gain, bias, epsilon=vectors.norm.eps))


def _context_graph(model: SpanModel, student: Student, samples: Samples) -> bytes:
    """The convolutions, and the head's layer on words."""
    graph, convolutions = Graph(), cast(list[nn.Linear], list(student.context.layers))
    vectors = graph.input("vectors", np.float32, ["n", student.shape.size])
    gaps = graph.input("gaps", np.int64, ["n"])
    windows = graph.input("windows", np.int64, [len(convolutions), "3n"])
    gap_vectors = graph.node("Gather", graph.constant(student.context.gaps.weight), gaps)
    states = graph.node("Add", vectors, gap_vectors)
    for at, layer in enumerate(convolutions):
        window = graph.node("Gather", windows, graph.constant(at, np.int64))
        states = graph.node(
            "Add", states, graph.node("Relu", _product(graph, layer, samples, states, window))
        )
    return graph.serialised(_product(graph, model.words, samples, states))


def _product(graph: Graph, layer: nn.Linear, samples: Samples, rows: str, window: str | None = None) -> str:
    """A linear layer in 8 bits. With a `window`, it reads three rows for each word."""
    low, high = np.quantile(samples[layer].cpu().numpy(), [_CLIPPED, 1 - _CLIPPED])
    width = (max(high, 1e-3) - min(low, 0)) / 255
    step, zero = graph.constant(width), graph.constant(round(-min(low, 0) / width), np.uint8)
    levels = graph.node("QuantizeLinear", rows, step, zero)
    if window:
        padded = graph.node("Pad", levels, graph.constant([0, 0, 1, 0], np.int64), zero)  # one more row
        trios = graph.node("Gather", padded, window)
        levels = graph.node("Reshape", trios, graph.constant([-1, layer.in_features], np.int64))
    return graph.int8_product(levels, step, zero, *quantised(layer.weight), layer.bias)


def _samples(model: SpanModel, student: Student) -> Samples:
    passages = student.corpus.passages()
    samples: Samples = {}
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: samples.update({layer: inputs[0]}))
        for layer in model.modules()
        if isinstance(layer, nn.Linear)
    ]
    model(*student.batch(passages[:: len(passages) // _SAMPLED_PASSAGES + 1]).inputs)
    for hook in hooks:
        hook.remove()
    return samples
