"""Turns the network into an ONNX graph of 8-bit operations, with channels last throughout."""

from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from bgbench.algorithms.net.planes import PLANES, ZERO
from bgbench.algorithms.net.training.network import INPUT_STEP, LAYERS, Network
from bgbench.algorithms.net.weights import LOGIT_STEP, Weights

_LARGEST_WEIGHT = 63  # seven bits: with eight, sums of pairs would saturate on processors without VNNI
_RUNTIME = "com.microsoft"  # onnxruntime's own operations


class _Tensor(NamedTuple):
    """Its value is `step` × (byte − `zero`)."""

    name: str
    step: float
    zero: int


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def constant(self, value: Any, dtype: type) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def coding(self, tensor: _Tensor) -> list[str]:
        return [self.constant(tensor.step, np.float32), self.constant(tensor.zero, np.uint8)]

    def reshaped(self, name: str, *shapes: tuple[int, ...]) -> str:
        for shape in shapes:
            inputs, name = [name, self.constant(shape, np.int64)], f"n{len(self.nodes)}"
            self.nodes.append(helper.make_node("Reshape", inputs, [name]))
        return name

    def convolve(self, source: _Tensor, kernel: np.ndarray, bias: np.ndarray, stride: int, result: _Tensor) -> None:
        steps = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)), 1e-6) / _LARGEST_WEIGHT
        inputs = [
            *(source.name, *self.coding(source)),
            self.constant(np.rint(kernel / steps[:, None, None, None]), np.int8),
            *(self.constant(steps, np.float32), self.constant(np.zeros(len(steps)), np.int8)),
            *self.coding(result),
            self.constant(np.rint(bias / (steps * source.step)).clip(-(2**30), 2**30), np.int32),
        ]
        window: dict[str, Any] = {"strides": [stride] * 2, "pads": [(kernel.shape[2] - 1) // 2] * 4, "channels_last": 1}
        self.nodes.append(helper.make_node("QLinearConv", inputs, [result.name], domain=_RUNTIME, **window))

    def add_enlarged(self, coarse: _Tensor, skip: _Tensor, channels: int, result: _Tensor) -> None:
        single_rows = self.reshaped(coarse.name, (0, 0, -1, channels), (-1, 1, 0, 0))
        pairs_of_rows = self.reshaped(skip.name, (-1, 2, 0, 0))
        inputs = [single_rows, *self.coding(coarse), pairs_of_rows, *self.coding(skip), *self.coding(result)]
        self.nodes.append(helper.make_node("QLinearAdd", inputs, [f"{result.name}.sum"], domain=_RUNTIME))
        whole = [f"{result.name}.sum", self.constant((1, -1, 0, 0), np.int64)]
        self.nodes.append(helper.make_node("Reshape", whole, [result.name]))


def _coded(name: str, values: torch.Tensor) -> _Tensor:
    """Bytes that span all but the rarest of `values`. After a ReLU they start at zero, and so do its work."""
    if name == "logits":
        return _Tensor(name, LOGIT_STEP, ZERO)
    low, high = np.quantile(values.numpy(), [1e-4, 1 - 2e-5])
    low, step = min(low, 0), max(max(high, 0) - min(low, 0), 1e-3) / 255
    return _Tensor(name, float(step), round(-low / step))


@torch.no_grad()
def export(network: Network, examples: torch.Tensor) -> Weights:
    """The network for use at run time.

    Args:
        network: Trained.
        examples: Some dozens of inputs, which set the range of each layer's bytes.
    """
    tensors = {name: _coded(name, values) for name, values in network.activations(examples).items()}
    graph, source = _Graph(), _Tensor("planes", INPUT_STEP, ZERO)
    for name, layer in LAYERS.items():
        result = tensors[f"{name}.raw" if layer.skip else name]
        kernel, bias = network.kernel(name).detach().numpy(), network.biases[name].detach().numpy()
        graph.convolve(source, kernel, bias, layer.stride, result)
        if layer.skip:
            graph.add_enlarged(result, tensors[layer.skip], layer.channels, tensors[name])
        source = tensors[name]
    given = helper.make_tensor_value_info("planes", onnx.TensorProto.UINT8, [1, "rows", "columns", PLANES])
    taken = helper.make_tensor_value_info("logits", onnx.TensorProto.UINT8, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "dpgmm_net", [given], [taken], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    return Weights(model.SerializeToString(), network.arrays())
