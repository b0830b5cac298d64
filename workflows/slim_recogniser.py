"""Make the shipped recogniser from the PP-OCRv6 small weights in the rapidocr wheel. Needs the `train` extra.

Three changes make it faster: it takes one grey channel, its wide 1x1 convolutions and its output layer become
8-bit matrix products, and it gives logits, so that no softmax runs over 18,710 classes at every step. It also gives
the features of its last two stages, from which the script reader works.
"""

import tempfile
from importlib.metadata import distribution
from pathlib import Path

import click
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ORIGINAL = "rapidocr/models/PP-OCRv6_rec_small.onnx"
LEVELS = 63  # Seven bits: processors without VNNI overflow on products of full bytes.
STAGES = {"Add.123": "middle", "Add.155": "late"}
"""The original's names for the outputs of the backbone's last two stages, and ours."""


def fused(path: Path) -> onnx.ModelProto:
    """The model with biases folded into convolutions and each GELU as one node."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = f"{folder}/fused.onnx"
        onnxruntime.InferenceSession(path, options, disabled_optimizers=["MatmulTransposeFusion"])
        return onnx.load(options.optimized_model_filepath)


def slim(model: onnx.ModelProto) -> None:
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    old = list(model.graph.node)
    maker = {node.output[0]: node for node in old}

    def product(source: str, matrix: np.ndarray, bias: np.ndarray, output: str) -> onnx.NodeProto:
        scale = np.maximum(abs(matrix).max(axis=0), 1e-8) / LEVELS
        parts = {"matrix": np.round(matrix / scale).astype(np.int8), "scale": scale, "bias": bias.ravel()}
        weights.update({f"{output}.{name}": part for name, part in parts.items()})
        inputs = [source, f"{output}.matrix", f"{output}.scale", "", f"{output}.bias"]
        return helper.make_node("DynamicQuantizeMatMul", inputs, [output], domain="com.microsoft")

    def pointwise(conv: onnx.NodeProto, source: str, output: str) -> onnx.NodeProto:
        return product(source, weights[conv.input[1]][:, :, 0, 0].T, weights[conv.input[2]], output)

    replaced: dict[str, list[onnx.NodeProto]] = {}
    for narrow in old:
        if narrow.op_type == "Conv" and (gelu := maker.get(narrow.input[0])) and gelu.op_type == "Gelu":
            widen, name = maker[gelu.input[0]], narrow.output[0]
            replaced[widen.output[0]] = [
                helper.make_node("Transpose", widen.input[:1], [f"{name}.in"], perm=[0, 2, 3, 1]),
                pointwise(widen, f"{name}.in", widen.output[0]),
            ]
            replaced[name] = [
                pointwise(narrow, gelu.output[0], f"{name}.out"),
                helper.make_node("Transpose", [f"{name}.out"], [name], perm=[0, 3, 1, 2]),
            ]
    softmax = maker[model.graph.output[0].name]
    add = maker[softmax.input[0]]
    head = maker[add.input[0]]
    replaced |= {head.output[0]: [], add.output[0]: []}
    logits = product(head.input[0], weights[head.input[1]], weights[add.input[1]], softmax.output[0])
    replaced[softmax.output[0]] = [logits]

    [stem] = (node for node in old if node.input[0] == "x")
    weights[stem.input[1]] = weights[stem.input[1]].sum(axis=1, keepdims=True)
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 1

    nodes = [new for node in old for new in replaced.get(node.output[0], [node])]
    for original, stage in STAGES.items():
        nodes.append(helper.make_node("Transpose", [original], [stage], perm=[0, 2, 3, 1]))
        model.graph.output.append(helper.make_tensor_value_info(stage, onnx.TensorProto.FLOAT, None))
    used = sorted({name for node in nodes for name in node.input} & set(weights))
    tensors = [numpy_helper.from_array(weights[name], name) for name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, "recogniser", model.graph.input, model.graph.output, tensors))


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(output: Path) -> None:
    model = fused(Path(str(distribution("rapidocr").locate_file(ORIGINAL))))
    slim(model)
    needed = [entry for entry in model.opset_import if entry.domain in ("", "com.microsoft")]
    del model.opset_import[:]
    model.opset_import.extend(needed)
    onnx.save(model, output)


if __name__ == "__main__":
    main()
