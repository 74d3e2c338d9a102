"""The student's convolutions as an ONNX graph of 8-bit products.

The scales are fixed here, on training text, and sums of integers are exact. So a word's result cannot
depend on what else is in its batch.
"""

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from lexspan.training.networks.student import SIZE

_LEVELS = 63  # weights have seven bits, which keeps processors without VNNI from overflowing


def context_graph(gaps: nn.Embedding, layers: list[nn.Linear], samples: list[Tensor]) -> bytes:
    """`layers` are the convolutions and then the head's layer on words; `samples` hold inputs to each."""
    constants: dict[str, np.ndarray] = {"gap_vectors": gaps.weight.detach().cpu().numpy()}
    constants |= {"one_row": np.array([0, 0, 1, 0], np.int64), "rows": np.array([-1, 3 * SIZE], np.int64)}
    nodes: list[NodeProto] = []

    def node(operator: str, *inputs: str, **attributes: int) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"value{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return f"value{len(nodes) - 1}"

    def constant(value: object, kind: type) -> str:
        constants[name := f"constant{len(constants)}"] = np.asarray(value, kind)
        return name

    states = node("Add", "vectors", node("Gather", "gap_vectors", "gaps"))
    for at, (layer, sample) in enumerate(zip(layers, samples, strict=True)):
        low, high = np.quantile(sample.cpu().numpy(), [1e-5, 1 - 1e-5])
        step = (max(high, 1e-3) - min(low, 0)) / 255
        zero = constant(round(-min(low, 0) / step), np.uint8)
        inputs = node("QuantizeLinear", states, constant(step, np.float32), zero)
        if convolves := at < len(layers) - 1:
            window = node("Gather", "windows", constant(at, np.int64))
            inputs = node("Reshape", node("Gather", node("Pad", inputs, "one_row", zero), window), "rows")
        weight, bias = layer.weight.detach().cpu(), layer.bias.detach().cpu()
        scales = weight.abs().amax(dim=1).clamp(min=1e-6) / _LEVELS
        levels = constant(torch.round(weight.T / scales), np.int8)
        factors = constant(step, np.float32), constant(scales, np.float32)
        outputs = node("MatMulIntegerToFloat", inputs, levels, *factors, zero, "", constant(bias, np.float32))
        nodes[-1].domain = "com.microsoft"
        states = node("Add", states, node("Relu", outputs)) if convolves else outputs

    value = helper.make_tensor_value_info
    graph = helper.make_graph(
        nodes,
        "student",
        [
            value("vectors", TensorProto.FLOAT, ["n", SIZE]),
            value("gaps", TensorProto.INT64, ["n"]),
            value("windows", TensorProto.INT64, [len(layers) - 1, "3n"]),
        ],
        [value(states, TensorProto.FLOAT, ["n", layers[-1].out_features])],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
