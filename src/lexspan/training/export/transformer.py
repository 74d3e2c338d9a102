"""A fine-tuned encoder as an ONNX graph, with the narrowest weights that still give its outputs."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from lexspan.errors import LexspanError, require
from lexspan.model.folder import Model
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus, ranges
from lexspan.training.export.files import disagreement, packed, relative_error
from lexspan.training.export.graph import TABLE_ROWS, narrow_rows
from lexspan.training.networks.encoder import Batch, Encoder, Reader, Tuned

_TOLERANCE = 0.25
_BERT_TYPES = {"bert", "roberta", "xlm-roberta"}  # one architecture, which is known to export
_TRIED_LAYERS = 3  # some encoders alternate kinds of layer


def check_exportable(encoder: Encoder, corpus: Corpus) -> None:
    """Refuse an encoder that cannot be exported, before the hours that fine-tuning it may take."""
    require("onnxscript", "train")  # torch asks for it only when it exports
    if encoder.model.config.model_type not in _BERT_TYPES:
        model = Tuned(encoder.lower(_TRIED_LAYERS)).to(encoder.device)
        export_transformer(model, Reader(encoder, corpus), "spans", {})


@torch.no_grad()
def export_transformer(
    model: nn.Module, reader: Reader, head: str, weights: Mapping[str, np.ndarray]
) -> Model:
    """Export a model that takes a `Reader`'s inputs and gives each word what the named head reads."""

    def batches(words: Ints) -> list[Batch]:
        edges = reader.edges[(reader.edges >= words[0]) & (reader.edges <= words[-1] + 1)]
        return [reader.batch([passage]) for passage in ranges(edges)]

    network = {"body": "transformer", "head": head, "passage": list(reader.limits)}
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch, "whole.onnx")
        with _narrow_embeddings(model):
            _write_graph(model.eval(), reader, whole)
        for graph in _narrowest_first(whole):
            exported = packed(network, reader.pieces, weights, {"network.onnx": graph})
            if relative_error(exported, model, reader.corpus, batches) <= _TOLERANCE:
                return exported
    raise disagreement()


class _Int8Embedding(nn.Module):
    """A table of word pieces with 8-bit rows."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        levels, scales = narrow_rows(table.detach().split(TABLE_ROWS))
        self.levels, self.scales = nn.Buffer(levels), nn.Buffer(scales[:, None])

    def forward(self, pieces: Tensor) -> Tensor:
        return functional.embedding(pieces, self.levels).float() * functional.embedding(pieces, self.scales)


@contextmanager
def _narrow_embeddings(model: nn.Module) -> Iterator[None]:
    """The exporter and the quantiser each copy the weights, of which a multilingual table is the most."""
    encoders = [module.model for module in model.modules() if isinstance(module, Encoder)]
    wide = encoders[0].get_input_embeddings()  # a model's encoders share it
    narrow = _Int8Embedding(wide.weight) if type(wide) is nn.Embedding else wide
    for encoder in encoders:
        encoder.set_input_embeddings(narrow)
    try:
        yield
    finally:
        for encoder in encoders:
            encoder.set_input_embeddings(wide)


class _OnePassage(nn.Module):
    """A model that reads one passage, and so needs no mask."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, pieces: Tensor, owners: Tensor, counts: Tensor, shapes: Tensor) -> Tensor:
        outputs: Tensor = self.model(pieces, None, owners, counts, shapes)
        return outputs


def _write_graph(model: nn.Module, reader: Reader, path: Path) -> None:
    for module in model.modules():
        if isinstance(module, Encoder):
            module.model.set_attn_implementation("eager")  # plain products, which every runtime has
    pieces, _, owners, counts, shapes = reader.batch([np.arange(8)]).inputs
    varies = torch.export.Dim.DYNAMIC
    try:
        with _quiet():
            program = torch.onnx.export(
                _OnePassage(model).eval(),
                (pieces, owners, counts, shapes),
                input_names=["pieces", "owners", "counts", "shapes"],
                dynamic_shapes=({1: varies}, {1: varies}, {0: varies}, {0: torch.export.Dim.AUTO}),
                opset_version=18,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise LexspanError(
            f"This recipe keeps the encoder, which cannot be exported to ONNX ({cause}). "
            "Choose another --encoder, or the default recipe."
        ) from error
    assert program is not None
    program.save(path, external_data=True)  # apart from the graph, the weights are copied less often
    proto = onnx.load(path, load_external_data=False)
    del proto.graph.value_info[:]  # the quantiser infers shapes anew, and trips over these
    for node in proto.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the user's machine
    onnx.save(proto, path)


def _narrowest_first(whole: Path) -> Iterator[bytes]:
    narrow = whole.with_name("narrow.onnx")
    with _quiet():  # seven bits keep processors without VNNI from overflowing
        quantize_dynamic(
            whole, narrow, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
    yield narrow.read_bytes()
    yield onnx.load(whole).SerializeToString()


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that is not for users. The latter configures logging too."""
    disabled, handler = logging.root.manager.disable, logging.NullHandler()
    logging.root.addHandler(handler)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(disabled)
        logging.root.removeHandler(handler)
