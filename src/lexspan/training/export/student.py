"""The student as two small ONNX graphs, and tables of word pieces and n-grams."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from lexspan.model.folder import Model
from lexspan.training.export.files import disagreement, packed, relative_error
from lexspan.training.export.graph import TABLE_ROWS, Graph, narrow_rows, quantised
from lexspan.training.networks.head import SpanModel
from lexspan.training.networks.student import Student, WordVectors

_TOLERANCE = 0.1
_SAMPLED_PASSAGES = 200  # on which the 8-bit scales are chosen
_CLIPPED = 1e-5  # the share of a layer's inputs that may lie past each end of its 8-bit range


@torch.no_grad()
def export_student(model: SpanModel, student: Student) -> Model:
    model.eval()
    graphs = {"words.onnx": _word_graph(student.vectors), "network.onnx": _context_graph(model, student)}
    weights = model.weights() | _tables(student)
    network = {
        "body": "student",
        "head": "spans",
        "private_ngrams": True,
        "dilations": list(student.shape.dilations),
    }
    exported = packed(network, student.pieces, weights, graphs)
    if relative_error(exported, model, student.corpus, lambda words: [student.batch([words])]) <= _TOLERANCE:
        return exported
    raise disagreement()


def _tables(student: Student) -> dict[str, np.ndarray]:
    pieces, scales = narrow_rows(student.embeddings.split(TABLE_ROWS))
    tables = {
        "pieces": pieces,
        "piece_scales": scales,
        "grams": (student.grams.weight * student.shape.gram_gain).half(),
    }
    return {name: table.cpu().numpy() for name, table in tables.items()}


def _word_graph(vectors: WordVectors) -> bytes:
    graph = Graph()

    def linear(layer: nn.Linear, inputs: str) -> str:
        return graph.node("Gemm", inputs, graph.constant(layer.weight), graph.constant(layer.bias), transB=1)

    pieces = graph.input("pieces", np.float32, ["n", vectors.hidden.in_features])
    grams = graph.input("grams", np.float32, ["n", vectors.out.out_features])
    cases = graph.node("Gather", graph.constant(vectors.cases.weight), graph.input("cases", np.int64, ["n"]))
    from_pieces = linear(vectors.out, graph.node("Relu", linear(vectors.hidden, pieces)))
    total = graph.node("Add", graph.node("Add", from_pieces, grams), cases)
    gain, bias = graph.constant(vectors.norm.weight), graph.constant(vectors.norm.bias)
    return graph.serialised(graph.node("LayerNormalization", total, gain, bias, epsilon=vectors.norm.eps))


def _context_graph(model: SpanModel, student: Student) -> bytes:
    """The convolutions and the head's layer on words, as 8-bit products.

    The scales are fixed here, on training text, and sums of integers are exact. So a word's result cannot
    depend on what else is in its batch.
    """
    convolutions = cast(list[nn.Linear], list(student.context.layers))
    *samples, head_sample = _inputs_of([*convolutions, model.words], model, student)
    graph, size = Graph(), student.shape.size

    def product(layer: nn.Linear, sample: Tensor, states: str, window: str | None = None) -> str:
        low, high = np.quantile(sample.cpu().numpy(), [_CLIPPED, 1 - _CLIPPED])
        width = (max(high, 1e-3) - min(low, 0)) / 255
        step, zero = graph.constant(width), graph.constant(round(-min(low, 0) / width), np.uint8)
        levels = graph.node("QuantizeLinear", states, step, zero)
        if window:
            padded = graph.node("Pad", levels, graph.constant([0, 0, 1, 0], np.int64), zero)  # one more row
            trios = graph.node("Gather", padded, window)
            levels = graph.node("Reshape", trios, graph.constant([-1, 3 * size], np.int64))
        return graph.int8_product(levels, step, zero, *quantised(layer.weight), layer.bias)

    vectors, gaps = graph.input("vectors", np.float32, ["n", size]), graph.input("gaps", np.int64, ["n"])
    windows = graph.input("windows", np.int64, [len(convolutions), "3n"])
    gap_vectors = graph.node("Gather", graph.constant(student.context.gaps.weight), gaps)
    states = graph.node("Add", vectors, gap_vectors)
    for at, (layer, sample) in enumerate(zip(convolutions, samples, strict=True)):
        window = graph.node("Gather", windows, graph.constant(at, np.int64))
        states = graph.node("Add", states, graph.node("Relu", product(layer, sample, states, window)))
    return graph.serialised(product(model.words, head_sample, states))


def _inputs_of(layers: list[nn.Linear], model: SpanModel, student: Student) -> list[Tensor]:
    """What each layer is given, on a sample of the training text."""
    passages, samples = student.corpus.passages(), []
    hooks = [layer.register_forward_pre_hook(lambda _, inputs: samples.append(inputs[0])) for layer in layers]
    model(*student.batch(passages[:: len(passages) // _SAMPLED_PASSAGES + 1]).inputs)
    for hook in hooks:
        hook.remove()
    return samples
