"""From a net of convolutions to the form that ships: bytes in, channels last throughout, and 8-bit arithmetic.

ONNX Runtime's own quantizer leaves the first and last layers in floating point and reorders the data around them,
which for nets this small costs as much as all the rest.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from indexer.arrays import Array
from indexer.vision.nets import MIDDLE_LEVEL, open_session

WEIGHT_LEVELS = 63
"""Seven bits: processors without VNNI overflow on products of full bytes."""


def as_floats(picture: Array, levels: float) -> Array:
    """What a net trains on, (channels, height, width), for the (height, width, channels) bytes that it will get."""
    return (np.atleast_3d(picture).transpose(2, 0, 1) - np.float32(MIDDLE_LEVEL)) / np.float32(levels)


def to_eight_bits(path: Path, pictures: Sequence[Array], levels: float) -> None:
    """Rewrite the model in place. `pictures` are typical inputs, with so many `levels` to the float net's unit."""
    model = onnx.load(path)
    nodes = [node for node in model.graph.node if node.op_type != "Constant"]
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    peaks = _peaks(model, [as_floats(picture, levels)[None] for picture in pictures])
    graph, names = _Graph(), {model.graph.input[0].name: "grey"}
    graph.steps["grey"] = 1 / levels
    for node, following in zip(nodes, [*nodes[1:], None], strict=True):
        source, options = names[node.input[0]], {a.name: helper.get_attribute_value(a) for a in node.attribute}
        if following is None:
            made = graph.head(source, *(weights[name] for name in node.input[1:]))
        elif node.op_type == "Conv":  # Bytes stop at zero, which does the work of the ReLU that follows.
            kernel, bias = (weights[name] for name in node.input[1:])
            made = graph.convolution(source, kernel, bias, options, peaks[following.output[0]])
        elif node.op_type == "Add":
            made = graph.sum(source, names[node.input[1]], peaks[node.output[0]])
        else:
            made = graph.doubled(source) if node.op_type == "Resize" else source
        names[node.output[0]] = made
    onnx.save(graph.model(made), path)


def _peaks(model: onnx.ModelProto, inputs: list[Array]) -> dict[str, float]:
    """The largest value that each layer gives."""
    names = [node.output[0] for node in model.graph.node if node.op_type in ("Relu", "Add")]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = open_session(model.SerializeToString())
    peaks = [[values.max() for values in session.run(names, {"grey": picture})] for picture in inputs]
    return dict(zip(names, np.max(peaks, axis=0).tolist(), strict=True))


class _Graph:
    def __init__(self) -> None:
        self.steps: dict[str, float] = {}
        """What one level of each layer's bytes is worth."""

        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def convolution(self, source: str, kernel: Array, bias: Array, options: dict[str, Any], peak: float) -> str:
        step, zero, pads, strides = self.steps[source], 0, options["pads"], options["strides"]
        if source == "grey":
            source, zero = self._in_blocks(source, kernel.shape[1], strides[0], pads[0]), MIDDLE_LEVEL
            kernel, pads, strides = _for_blocks(kernel, strides[0]), [0] * 4, [1, 1]
        bytes_, scales = _rounded(kernel)
        taken = source, np.float32(step), np.uint8(zero), bytes_, scales, np.zeros(len(scales), np.int8)
        given = np.float32(peak / 255), np.uint8(0), np.round(bias / (step * scales)).astype(np.int32)
        made = self._node(
            "QLinearConv", *taken, *given, domain="com.microsoft", channels_last=1, pads=pads, strides=strides
        )
        self.steps[made] = peak / 255
        return made

    def _in_blocks(self, source: str, channels: int, side: int, margin: int) -> str:
        """Each square of pixels as the channels of one. The fast kernels are slow on a channel or two."""
        pads = np.array([0, margin, margin, 0, 0, side - margin, side - margin, 0])
        made = self._node("Pad", source, pads, np.uint8(MIDDLE_LEVEL))
        made = self._node("Reshape", made, np.array([1, 0, -1, side * channels]))
        made = self._node("Transpose", self._node("Reshape", made, np.array([-1, side, 0, 0])), perm=[0, 2, 1, 3])
        return self._node("Unsqueeze", self._node("Reshape", made, np.array([0, 0, -1])), np.array([0]))

    def doubled(self, source: str) -> str:
        """Twice as wide and high. Two copies are several times as fast as a resize."""
        wider = self._node("Reshape", self._node("Concat", source, source, axis=3), np.array([1, 0, -1]))
        made = self._node("Concat", wider, wider, axis=2)
        self.steps[made] = self.steps[source]
        return made

    def sum(self, source: str, doubled: str, peak: float) -> str:
        doubled, step = self._node("Reshape", doubled, self._node("Shape", source)), self.steps[doubled]
        parts = source, np.float32(self.steps[source]), np.uint8(0), doubled, np.float32(step), np.uint8(0)
        made = self._node("QLinearAdd", *parts, np.float32(peak / 255), np.uint8(0), domain="com.microsoft")
        self.steps[made] = peak / 255
        return made

    def head(self, source: str, kernel: Array, bias: Array) -> str:
        bytes_, scales = _rounded(kernel)
        parts = source, bytes_[:, :, 0, 0].T, np.float32(self.steps[source]), scales, "", "", bias
        return self._node("MatMulIntegerToFloat", *parts, domain="com.microsoft")

    def model(self, output: str) -> onnx.ModelProto:
        grey = helper.make_tensor_value_info("grey", TensorProto.UINT8, [1, "height", "width", "channels"])
        answer = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "rows", "columns", "answers"])
        graph = helper.make_graph(self._nodes, "net", [grey], [answer], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _node(self, operation: str, *inputs: Any, **options: Any) -> str:
        """Add a node whose inputs are names or constants; gives the name of its output."""
        name, names = f"{operation}{len(self._nodes)}", []
        for number, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{name}.{number}")
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(np.asarray(value), names[-1]))
        self._nodes.append(helper.make_node(operation, names, [name], **options))
        return name


def _for_blocks(kernel: Array, side: int) -> Array:
    """A kernel of up to twice its stride, as one of 2x2 blocks."""
    extra = (0, 2 * side - kernel.shape[2])
    blocks = np.pad(kernel, ((0, 0), (0, 0), extra, extra)).reshape(len(kernel), -1, 2, side, 2, side)
    return blocks.transpose(0, 3, 5, 1, 2, 4).reshape(len(kernel), -1, 2, 2)


def _rounded(kernel: Array) -> tuple[Array, Array]:
    """Whole weights, and each filter's scale. A few go the other way, so that the errors add up to no bias."""
    scales = np.maximum(abs(kernel).max(axis=(1, 2, 3)), 1e-8) / WEIGHT_LEVELS
    exact = kernel.reshape(len(kernel), -1) / scales[:, None]
    whole = exact.round()
    for row, errors in zip(whole, exact - whole, strict=True):
        owed = round(float(errors.sum()))
        row[np.argsort(-np.sign(owed) * errors)[: abs(owed)]] += np.sign(owed)
    return whole.reshape(kernel.shape).astype(np.int8), scales.astype(np.float32)
