"""Writing small ONNX graphs by hand, and narrowing weights to 8 bits."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor

TABLE_ROWS = 8192  # handled at once: a copy of a multilingual encoder's embeddings is most of a gigabyte
_LEVELS = 63  # weights have seven bits, which keeps processors without VNNI from overflowing
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators


def quantised(weight: Tensor) -> tuple[Tensor, Tensor]:
    """A linear layer's weight, (outputs, inputs) -> its levels (inputs, outputs), and each output's scale."""
    scales = weight.abs().amax(dim=1).clamp(min=1e-6) / _LEVELS
    return (weight.T / scales).round(), scales


def narrow_rows(parts: Iterable[Tensor]) -> tuple[Tensor, Tensor]:
    """A table, given in parts, as 8-bit levels and each row's scale."""
    levels, scales = [], []
    for part in parts:
        scales.append(part.abs().amax(dim=1).clamp(min=1e-6) / 127)
        levels.append((part / scales[-1][:, None]).round().to(torch.int8))
    return torch.cat(levels), torch.cat(scales)


class Graph:
    """Each method adds a value, and returns its name."""

    def __init__(self) -> None:
        self._inputs: list[ValueInfoProto] = []
        self._constants: list[TensorProto] = []
        self._nodes: list[NodeProto] = []

    def input(self, name: str, kind: type, shape: Sequence[int | str] | None) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def constant(self, value: Any, kind: type = np.float32) -> str:
        array = value.detach().cpu().numpy() if isinstance(value, Tensor) else np.asarray(value)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype(kind), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def int8_product(
        self, inputs: str, step: str, zero: str, levels: Tensor, scales: Tensor, bias: Tensor | None = None
    ) -> str:
        """Unsigned 8-bit inputs, with their step and zero, times `quantised` weights. The result is float."""
        weights, factors = self.constant(levels, np.int8), self.constant(scales)
        added = [] if bias is None else ["", self.constant(bias)]
        return self.node(
            "MatMulIntegerToFloat", inputs, weights, step, factors, zero, *added, domain=_RUNTIME
        )

    def serialised(self, output: str) -> bytes:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "lexspan", self._inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
