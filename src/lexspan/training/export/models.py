"""From trained networks to a model's files, checked against the networks themselves."""

import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from lexspan.errors import LexspanError
from lexspan.model.features import Pieces
from lexspan.model.folder import Model
from lexspan.model.networks import BODIES
from lexspan.text.words import BLOCK, Ints, blocks
from lexspan.training.data.corpus import Corpus, ranges
from lexspan.training.export.quantise import context_graph
from lexspan.training.networks.encoder import Batch, Encoder, Reader
from lexspan.training.networks.head import SpanModel
from lexspan.training.networks.student import GRAM_GAIN, PIECE_SIZE, SIZE, Student

_CHECKED_WORDS = 3000


class _Graph(nn.Module):
    """A function of a model, as the exporter wants it."""

    def __init__(self, model: nn.Module, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs)


def _onnx(model: nn.Module, function: Callable[..., Tensor], **inputs: tuple[Tensor, int]) -> bytes:
    """Trace a function on example inputs, each given with the axis whose length varies."""
    graph, axes = io.BytesIO(), {name: {axis: f"{name}_length"} for name, (_, axis) in inputs.items()}
    with warnings.catch_warnings(
        action="ignore"
    ):  # the tracer warns of every Python branch; `_check` is the test
        torch.onnx.export(
            _Graph(model, function).eval(),
            tuple(example for example, _ in inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


def _model(
    network: Mapping[str, object], pieces: Pieces, weights: Mapping[str, np.ndarray], /, **graphs: bytes
) -> Model:
    files = {f"{name}.onnx": graph for name, graph in graphs.items()}
    files["weights.safetensors"] = safetensors.numpy.save(
        {k: np.ascontiguousarray(v) for k, v in weights.items()}
    )
    files["tokenizer.json"] = pieces.tokenizer.to_str().encode()
    return Model({"network": network}, files)


@torch.no_grad()
def export_student(model: SpanModel, student: Student) -> Model:
    model.eval()
    passages, samples = student.corpus.passages(), []
    batch = student.batch(passages[:: len(passages) // 200 + 1])
    layers = cast(list[nn.Linear], [*student.context.layers, model.words])
    hooks = [layer.register_forward_pre_hook(lambda _, inputs: samples.append(inputs[0])) for layer in layers]
    model(*batch.inputs)
    for hook in hooks:
        hook.remove()
    cases = batch.inputs[3]
    table = student.project((student.embeddings - student.centre) / student.scale)
    scales = table.abs().amax(dim=1).clamp(min=1e-6) / 127
    tables = {
        "pieces": (table / scales[:, None]).round().to(torch.int8),
        "piece_scales": scales,
        "grams": (student.grams.weight * GRAM_GAIN).half(),
    }
    exported = _model(
        {"body": "student", "head": "spans"},
        student.pieces,
        model.weights() | {name: tensor.cpu().numpy() for name, tensor in tables.items()},
        words=_onnx(
            student.vectors,
            student.vectors.forward,
            pieces=(table.new_zeros(len(cases), 3 * PIECE_SIZE), 0),
            grams=(table.new_zeros(len(cases), SIZE), 0),
            cases=(cases, 0),
        ),
        network=context_graph(student.context.gaps, layers, samples),
    )
    _check(exported, model, student.corpus, lambda words: [student.batch([words])], 0.1)
    return exported


@torch.no_grad()
def export_transformer(
    model: nn.Module, encoder: Encoder, reader: Reader, head: str, weights: Mapping[str, np.ndarray]
) -> Model:
    """Export a model that takes a `Reader`'s inputs and gives each word what the named head reads."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    model.eval()
    encoder.model.set_attn_implementation("eager")  # its trace holds for every length
    pieces, _, owners, counts, shapes = reader.batch([max(reader.passages[:50], key=len)]).inputs
    graph = _onnx(
        model,
        lambda pieces, *rest: model(pieces, None, *rest),
        pieces=(pieces, 1),
        owners=(owners, 1),
        counts=(counts, 0),
        shapes=(shapes, 0),
    )
    with tempfile.TemporaryDirectory() as scratch, _quiet():
        whole, small = Path(scratch, "whole.onnx"), Path(scratch, "small.onnx")
        whole.write_bytes(graph)
        # Seven bits keep processors without VNNI from overflowing.
        quantize_dynamic(
            whole,
            small,
            ["MatMul", "Gather"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        graph = small.read_bytes()
    network = {"body": "transformer", "head": head, "passage": list(reader.limits)}
    exported = _model(network, encoder.pieces, weights, network=graph)

    def batches(words: Ints) -> list[Batch]:
        edges = reader.edges[(reader.edges >= words[0]) & (reader.edges <= words[-1] + 1)]
        return [reader.batch([passage]) for passage in ranges(edges)]

    _check(exported, model, reader.corpus, batches, 0.25)
    return exported


@contextmanager
def _quiet() -> Iterator[None]:
    """The quantiser gives advice through the root logger, which it would also configure."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


def _check(
    exported: Model,
    model: nn.Module,
    corpus: Corpus,
    batches: Callable[[Ints], list[Batch]],
    tolerance: float,
) -> None:
    """Run the first documents' strings through the files, and compare with the trained network."""
    network = BODIES[exported.manifest["network"]["body"]](exported)
    ours, theirs = [], []
    for text, words in zip(corpus.texts, ranges(corpus.documents), strict=True):
        if len(words):
            outputs = network.read(next(blocks([text])))[0]
            # Of a long document, the start: the end of its first window lacks its context.
            size = min(len(words) if len(text) <= BLOCK else len(outputs) // 2 + 1, _CHECKED_WORDS)
            ours.append(outputs[:size])
            parts = batches(words[: size + 1000])
            theirs.append(np.concatenate([model(*batch.inputs).cpu().numpy() for batch in parts])[:size])
        if sum(map(len, ours)) > _CHECKED_WORDS:
            break
    found, expected = np.concatenate(ours), np.concatenate(theirs)
    if not np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected):
        raise LexspanError(
            "The exported network does not agree with the trained one, so no model was made. "
            "Try another --encoder, and report this as a fault in lexspan."
        )
