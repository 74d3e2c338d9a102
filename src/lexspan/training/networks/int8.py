"""An encoder's linear layers as 8-bit products on ONNX Runtime.

Those layers are nearly all of an encoder's work. The rest stays in torch, so any architecture will do, and
nothing is exported.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from lexspan.model.networks import session
from lexspan.training.export.graph import Graph, quantised
from lexspan.training.networks.encoder import Encoder


class Int8Linear(nn.Module):
    """A linear layer for inference on a CPU. `peaks` holds the largest size of each input on a sample.

    In RoBERTa and its kin, a few dimensions and a few pieces are many times as large as the rest, and would
    take up the whole 8-bit range. So each dimension's size is shared evenly between the inputs and the
    weights (as in SmoothQuant, Xiao et al., 2023), and each piece has a scale of its own.
    """

    def __init__(self, linear: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        self.weight = linear.weight  # some architectures ask for its type
        weight = linear.weight.detach()
        shares = (peaks.clamp(min=1e-3) / weight.abs().amax(dim=0).clamp(min=1e-3)).sqrt()
        graph = Graph()
        evened = graph.node("Mul", graph.input("inputs", np.float32, None), graph.constant(1 / shares))
        largest = graph.node("ReduceMax", graph.node("Abs", evened), axes=[-1])
        largest = graph.node("Max", largest, graph.constant(1e-12))
        step, zero = graph.constant(1 / 127), graph.constant(128, np.uint8)
        levels = graph.node("QuantizeLinear", graph.node("Div", evened, largest), step, zero)
        outputs = graph.node(
            "Mul", graph.int8_product(levels, step, zero, *quantised(weight * shares)), largest
        )
        if linear.bias is not None:
            outputs = graph.node("Add", outputs, graph.constant(linear.bias))
        self._session = session(graph.serialised(outputs), keep_buffers=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.from_numpy(self._session.run(None, {"inputs": inputs.contiguous().numpy()})[0])


@contextmanager
def input_peaks(encoder: Encoder) -> Iterator[dict[str, Tensor]]:
    """For each linear layer that runs within the block, by name: the largest size of each of its inputs."""
    peaks: dict[str, Tensor] = {}

    def record(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes = inputs[0].abs().reshape(-1, inputs[0].shape[-1]).amax(dim=0)
        peaks[name] = torch.maximum(sizes, peaks.get(name, sizes))

    hooks = [
        module.register_forward_pre_hook(partial(record, name))
        for name, module in encoder.named_modules()
        if type(module) is nn.Linear
    ]
    try:
        yield peaks
    finally:
        for hook in hooks:
            hook.remove()


def with_int8_layers(encoder: Encoder, peaks: Mapping[str, Tensor]) -> Encoder:
    """A copy of the encoder, in which the layers of `peaks` are replaced."""
    quick = encoder.lower(encoder.layers)
    for name, module in encoder.named_modules():
        if isinstance(module, nn.Linear) and name in peaks:
            quick.set_submodule(name, Int8Linear(module, peaks[name]))
    return quick
